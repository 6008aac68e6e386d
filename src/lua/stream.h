/* The stream type. */
#ifndef GPU_LUA_STREAM_H
#define GPU_LUA_STREAM_H

#include "lua/device.h"

void gpu_lua_define_streams(lua_State *L, gpu_state *state);
int gpu_make_stream(lua_State *, gpu_state *, gpu_context *, int);

#endif
