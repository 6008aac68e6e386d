/* gpu.time and gpu.profile. */
#ifndef GPU_LUA_TIMING_H
#define GPU_LUA_TIMING_H

#include "lua/device.h"

int gpu_make_time(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_profile(lua_State *, gpu_state *, gpu_context *, int);

/* gpu.clock */
int gpu_lua_clock(lua_State *L);

#endif
