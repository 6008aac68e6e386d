/* gpu.buffer, empty, pinned and frombytes. */
#ifndef GPU_LUA_BUFFER_MAKERS_H
#define GPU_LUA_BUFFER_MAKERS_H

#include "lua/device.h"

int gpu_make_buffer(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_empty(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_pinned(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_frombytes(lua_State *, gpu_state *, gpu_context *, int);

#endif
