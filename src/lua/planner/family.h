/* A family is a file of lua/gpu/array. Its code holds buffers, so unlike the planner's it runs in
 * the script's own state. It has private globals there, which a script cannot reach. */
#ifndef GPU_LUA_PLANNER_FAMILY_H
#define GPU_LUA_PLANNER_FAMILY_H

#include "lua/state.h"

/* `open` gives the module gpu.array.primitives. It is called when the first family is loaded. */
void gpu_family_prepare(lua_State *L, gpu_state *state, lua_CFunction open);

/* Pushes what the module returns, as `require` would. */
void gpu_family_push(lua_State *L, gpu_state *state, const char *module);

/* Calls a function of a module with the top `count` values, and leaves its `results`. */
void gpu_family_call(lua_State *L, gpu_state *state, const char *module, const char *name,
                     int count, int results);

/* Raises the error on top. One from a family becomes the running C function's own, so that it has
 * the name and the line of the script's call. */
_Noreturn void gpu_family_raise(lua_State *L);

/* The script's line that the running operation was called from. */
void gpu_family_find_caller(lua_State *L, lua_Debug *caller);

#endif
