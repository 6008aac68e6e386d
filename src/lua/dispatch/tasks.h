/* The primitives that hand transforms and decompositions to a library. */
#ifndef GPU_LUA_DISPATCH_TASKS_H
#define GPU_LUA_DISPATCH_TASKS_H

#include "lua/state.h"

extern const luaL_Reg gpu_task_primitives[];

#endif
