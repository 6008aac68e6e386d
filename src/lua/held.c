#include "lua/held.h"

#include "core/block/block.h"
#include "lua/memory.h"
#include "lua/planner/family.h"

#include <string.h>

#define GRAPH "gpu.array.fusion.graph"
#define MOST_EVENTS 2048 /* holds and settlings, before the graph is emptied */

void gpu_lua_push_graph(lua_State *L, gpu_state *state) {
  if (gpu_lua_push_slot(L, state, GPU_SLOT_GRAPH) == LUA_TTABLE) return;
  gpu_family_push(L, state, GRAPH);
  lua_copy(L, -1, -2);
  gpu_lua_set_slot(L, state, GPU_SLOT_GRAPH);
}

/* Calls a function of the graph with the top `count` values, and leaves one result or the error. */
static bool call_graph(lua_State *L, gpu_state *state, const char *name, int count) {
  gpu_lua_push_graph(L, state);
  lua_getfield(L, -1, name);
  lua_replace(L, -2);
  lua_insert(L, -1 - count);
  state->in_graph = true;
  int status = lua_pcall(L, count, 1, 0);
  state->in_graph = false;
  return status == LUA_OK;
}

/* Gives the error on top the line of the operation that was running, in place of the graph's. */
static _Noreturn void abandon(lua_State *L, gpu_state *state) {
  const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  const char *reason = strncmp(text, "gpu.array.", 10) == 0 ? strstr(text, ": ") : NULL;
  state->held.events = 0;
  if (call_graph(L, state, "abandon", 0) && reason && lua_isstring(L, -1))
    lua_pushfstring(L, "%s%s", lua_tostring(L, -1), reason);
  else
    lua_pop(L, 1);
  gpu_family_raise(L);
}

/* `demand` is as the graph's `settle` takes it. */
static void settle(lua_State *L, gpu_state *state, const char *demand, int cell, bool exact) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushstring(L, demand);
  lua_pushinteger(L, cell);
  lua_pushboolean(L, exact);
  if (!call_graph(L, state, "settle", 3)) abandon(L, state);
  state->held.events = lua_toboolean(L, -1) ? state->held.events + 1 : 0;
  lua_pop(L, 1);
}

void gpu_lua_follow_key(lua_State *L, gpu_state *state, int count) {
  if (!call_graph(L, state, "hold", count)) gpu_family_raise(L);
  lua_pop(L, 1);
}

void gpu_lua_bound_graph(lua_State *L, gpu_state *state) {
  if (state->held.events < MOST_EVENTS) return;
  lua_gc(L, LUA_GCCOLLECT); /* or every value on the way would be stored */
  gpu_lua_settle_last(L, state);
}

void gpu_lua_settle_all(lua_State *L, gpu_state *state) {
  if (state->held.events && gpu_lua_is_holding(state)) settle(L, state, "all", 0, false);
}

void gpu_lua_settle_last(lua_State *L, gpu_state *state) {
  if (state->held.events && gpu_lua_is_holding(state)) settle(L, state, "all", 0, true);
}

void gpu_lua_prune(lua_State *L, gpu_state *state) {
  if (state->held.events && gpu_lua_is_holding(state)) settle(L, state, "none", 0, true);
}

static void bear(lua_State *L, gpu_state *state, gpu_block *block) {
  gpu_context *context = block->context;
  uint64_t generation = block->generation;
  gpu_error error;
  gpu_lua_ready(L, context);
  for (int attempt = 0; block->generation == generation && block->marks & GPU_UNBORN; attempt++) {
    gpu_block *donor = gpu_pool_take(context, &context->pool, block->size, &error);
    if (donor) {
      gpu_block_take_memory(block, donor);
      /* What a call frees as it ends, the next one takes again. */
      context->pool.reserve = gpu_larger(context->pool.reserve, 2 * context->pool.used);
      return;
    }
    gpu_lua_recover(L, context, &error, attempt);
    gpu_lua_prune(L, state);
  }
}

GPU_RARE bool gpu_lua_settle_marked(lua_State *L, gpu_block *block, bool writes) {
  gpu_state *state = (gpu_state *)block->context->session;
  if (block->marks & GPU_UNPLAYED && !gpu_session_recording(&state->session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a recording made this buffer; replay it to fill the buffer");
  bool conflicts = block->marks & (writes ? GPU_HELD : GPU_AWAITED);
  if (conflicts && gpu_session_in_finalizer(&state->session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a finalizer cannot use a buffer that a fused call is using");
  if (conflicts && !state->in_graph) {
    settle(L, state, writes ? "write" : "read", block->cell, false);
    block->marks &= ~(unsigned)GPU_AWAITED;
    return true;
  }
  if (!(block->marks & GPU_UNBORN)) return false;
  bear(L, state, block);
  return true;
}
