/* Writing, reading and copying a whole buffer. Indices are those of the stack. */
#ifndef GPU_LUA_BUFFER_CONTENTS_H
#define GPU_LUA_BUFFER_CONTENTS_H

#include "lua/buffer/buffer.h"

/* Overwrites a buffer from the table, string or buffer that is argument `from`. */
void gpu_lua_write(lua_State *L, gpu_state *state, int to, int from);

/* Pushes a dense copy of the buffer at `from`, of any type and on any device. */
void gpu_lua_push_copy(lua_State *L, gpu_state *state, int from, gpu_type type,
                       gpu_context *context, bool pinned);

extern const luaL_Reg gpu_contents_methods[];

#endif
