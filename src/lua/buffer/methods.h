/* The buffer type: its life, its fields and its indices. */
#ifndef GPU_LUA_BUFFER_METHODS_H
#define GPU_LUA_BUFFER_METHODS_H

#include "lua/buffer/buffer.h"

void gpu_lua_define_buffers(lua_State *L, gpu_state *state);

/* Pushes the table in which buffers find their methods. */
void gpu_lua_push_buffer_methods(lua_State *L, const gpu_state *state);

#endif
