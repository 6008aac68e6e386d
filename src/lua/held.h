/* Where a fused call meets the operations. Its element-wise work and its reductions are held in a
 * graph, lua/gpu/array/fusion/graph.lua. All else runs at once, and first settles the blocks that
 * it uses. docs/fusion.md explains the terms. */
#ifndef GPU_LUA_HELD_H
#define GPU_LUA_HELD_H

#include "lua/state.h"

/* Whether operations are held now. A finalizer takes no part in the call that it interrupts. */
static inline bool gpu_lua_is_holding(const gpu_state *state) {
  return state->fusing && !state->in_graph && !gpu_session_in_finalizer(&state->session);
}

/* Pushes the graph's module, which has these three places. */
void gpu_lua_push_graph(lua_State *L, gpu_state *state);
enum { GPU_GRAPH_STATE = 1, GPU_GRAPH_BLOCKS, GPU_GRAPH_NUMBERS };

/* Calls the graph's `hold` with the top `count` values. */
void gpu_lua_follow_key(lua_State *L, gpu_state *state, int count);

/* Empties a graph that has grown too large. */
void gpu_lua_bound_graph(lua_State *L, gpu_state *state);

/* The block to read in place of this one: its original, while it is a copy that is still held and
 * neither has been written since. Such a copy then never needs to be made. */
static inline gpu_block *gpu_block_to_read(gpu_block *block) {
  while (block->marks & GPU_UNBORN && block->original &&
         block->copied_at == block->revision + block->original->revision)
    block = block->original;
  return block;
}

bool gpu_lua_settle_marked(lua_State *L, gpu_block *block, bool writes);

/* Gives the block its memory, and runs the held operations that this use of it must follow. True
 * means that finalizers may have run, so the caller must look at its buffers again. */
static inline bool gpu_lua_settle(lua_State *L, gpu_block *block, bool writes) {
  return block->marks & GPU_UNSETTLED && gpu_lua_settle_marked(L, block, writes);
}

/* Runs every held operation whose result can still be read. */
void gpu_lua_settle_all(lua_State *L, gpu_state *state);

/* The same, right after the last of the script's buffers that can go have gone. */
void gpu_lua_settle_last(lua_State *L, gpu_state *state);

/* After a collection, drops the held operations that nothing can read, and so their operands. */
void gpu_lua_prune(lua_State *L, gpu_state *state);

#endif
