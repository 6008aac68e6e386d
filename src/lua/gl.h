/* gpu.gl: sharing with the OpenGL context that is current. */
#ifndef GPU_LUA_GL_H
#define GPU_LUA_GL_H

#include "lua/state.h"

void gpu_lua_define_shared(lua_State *L, gpu_state *state);

/* Sets `gl` in the table on top. */
void gpu_lua_set_gl(lua_State *L, gpu_state *state);

#endif
