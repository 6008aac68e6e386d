/* Hands operations to the graph of a fused call. One that is as it was in the last call that came
 * this far is followed here, without running any Lua. */
#ifndef GPU_LUA_BUFFER_HOLDING_H
#define GPU_LUA_BUFFER_HOLDING_H

#include "lua/buffer/buffer.h"

/* Pops `count` values: a rule's description or a reduction, its target, and its operands. It holds
 * nothing, and gives false, if one is memory that the host or a program may use unseen. */
bool gpu_lua_hold(lua_State *L, gpu_state *state, int count);

/* The same for a copy between two blocks, from a buffer of the target's type and shape. */
bool gpu_lua_hold_copy(lua_State *L, gpu_state *state, int to, int from);

/* Whether the buffer is all of a block that has never been written. */
static inline bool gpu_buffer_covers_unborn(const gpu_buffer *buffer) {
  return buffer->block->marks & GPU_UNBORN && !buffer->strided &&
         buffer->bytes == buffer->block->size;
}

#endif
