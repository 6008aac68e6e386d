/* Between Lua tables and buffers. */
#ifndef GPU_LUA_BUFFER_TABLE_H
#define GPU_LUA_BUFFER_TABLE_H

#include "lua/buffer/buffer.h"

/* Finds the shape of the nested table that is argument `index`, from its first elements. */
void gpu_lua_measure_table(lua_State *L, int index, gpu_layout *layout);

/* Writes that table, which must have the layout's shape throughout, to the buffer at `buffer`. That
 * must be dense, unless it is written `all_or_nothing`. */
void gpu_lua_read_table(lua_State *L, gpu_state *state, int index, const gpu_layout *layout,
                        int buffer, bool all_or_nothing);

/* Pushes scratch memory, then the contents of the buffer at `index` as nested tables. */
void gpu_lua_push_table(lua_State *L, gpu_state *state, int index);

#endif
