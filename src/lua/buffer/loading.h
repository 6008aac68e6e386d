/* gpu.load and gpu.decode. */
#ifndef GPU_LUA_BUFFER_LOADING_H
#define GPU_LUA_BUFFER_LOADING_H

#include "lua/device.h"

int gpu_make_load(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_decode(lua_State *, gpu_state *, gpu_context *, int);

#endif
