/* Remembering routines. A routine is a Lua function that an operation has made for one exact set of
 * layouts and options, and that only allocates and launches. docs/arrays.md has the contract. */
#ifndef GPU_LUA_DISPATCH_ROUTINES_H
#define GPU_LUA_DISPATCH_ROUTINES_H

#include "lua/state.h"

/* Both are about the first `count` values on the stack, and the table at `memo`. A `context` that
 * is not NULL counts as one more value. */

/* Pushes the routine that was kept for such values, or returns false. */
bool gpu_routine_find(lua_State *L, const gpu_state *state, int memo, int count,
                      const gpu_context *context);

/* Keeps the routine on top, and leaves it there, unless the values are too many or too varied. */
void gpu_routine_keep(lua_State *L, const gpu_state *state, int memo, int count,
                      const gpu_context *context);

#endif
