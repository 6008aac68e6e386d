/* The functions that scripts call. Each runs the operation of its name, from a family that it loads
 * at its first use. */
#ifndef GPU_LUA_DISPATCH_ENTRIES_H
#define GPU_LUA_DISPATCH_ENTRIES_H

#include "lua/state.h"

/* The build makes one for each `function GROUP.NAME(` in lua/gpu/array. The group is `methods` or
 * `operators` of buffers, `functions` of the module, `linalg`, or `makers`, which devices have too.
 */
typedef struct {
  const char *family, *group, *name;
} gpu_entry;

extern const gpu_entry gpu_entries[]; /* ends with a NULL name */

/* Gives buffers and devices their operations. */
void gpu_lua_define_operations(lua_State *L, gpu_state *state);

/* Adds the module's own to the table on top. */
void gpu_lua_set_operations(lua_State *L, gpu_state *state);

/* Pushes a function that is `front` to scripts, and so may have a meaning without buffers too.
 * Given a buffer, `front` returns what `gpu_lua_operate` does, which runs the entry. */
void gpu_lua_push_operation(lua_State *L, gpu_state *state, const gpu_entry *entry,
                            lua_CFunction front);
int gpu_lua_operate(lua_State *L);

#endif
