/* Searches what a call leaves behind in Lua: fusing and recording both have rules for that. */
#ifndef GPU_LUA_BUFFER_REACH_H
#define GPU_LUA_BUFFER_REACH_H

#include "lua/state.h"

/* The stack ends with a holder, a key and the value there, and must be left so. The holder is a
 * table, or a function with the index of an upvalue as its key, or nil for a root. */
typedef void (*gpu_visitor)(lua_State *L, const gpu_state *state, void *user);

/* Visits the globals, the upvalues of the function at `function`, and the values from `first` to
 * `last`; and all that tables lead to from the latter two. It passes over a list that starts with a
 * number or a string, which may be huge. */
void gpu_lua_reach(lua_State *L, const gpu_state *state, int function, int first, int last,
                   gpu_visitor visit, void *user);

/* In a visitor, what a message calls the value. It may push one value. */
const char *gpu_lua_reached_name(lua_State *L);

#endif
