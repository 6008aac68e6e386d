/* gpu.doctor and its report. */
#ifndef GPU_LUA_DOCTOR_H
#define GPU_LUA_DOCTOR_H

#include "lua/state.h"

extern const luaL_Reg gpu_doctor_functions[];

#endif
