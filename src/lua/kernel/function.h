/* The kernel that is made from a Lua function: its options, its launch and its methods. */
#ifndef GPU_LUA_FUNCTION_H
#define GPU_LUA_FUNCTION_H

#include "lua/state.h"

void gpu_lua_define_functions(lua_State *L, gpu_state *state);
int gpu_make_function(lua_State *, gpu_state *, gpu_context *, int);

/* Replaces the gpu.compiler.Operation on top with a kernel for every closure of the function at
 * GPU_CALL_FUNCTION. `kind` names it if that is a built-in. */
void gpu_lua_push_applied(lua_State *L, gpu_state *state, gpu_context *context, const char *kind);

#endif
