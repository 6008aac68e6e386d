#include "lua/buffer/holding.h"

#include "lua/planner/family.h"

#include <string.h>

#define MOST_PARTS 10 /* of an operation: itself, its target and its operands */

/* Places in a gpu.array.State. */
enum { LAST_KEY = 1, LAST_NEXT };

/* All that a plan can depend on, and the script's line. */
typedef struct {
  size_t size;
  uint64_t words[LUA_IDSIZE + MOST_PARTS * (5 + 2 * GPU_MAX_RANK)];
} key;

static void give_cell(lua_State *L, gpu_state *state, int blocks, gpu_block *block) {
  if (block->marks & GPU_HELD) return;
  lua_pushlightuserdata(L, block);
  lua_rawseti(L, blocks, state->held.cells + 1);
  block->cell = ++state->held.cells;
  block->marks |= GPU_HELD;
  block->holders++;
}

static uint64_t *add_buffer(uint64_t *next, const gpu_buffer *buffer) {
  const gpu_layout *layout = &buffer->layout;
  const gpu_block *block = buffer->block;
  *next++ = (uint64_t)block->cell << 32 | (uint64_t)layout->type << 16 |
            (uint64_t)layout->rank << 8 | buffer->strided;
  *next++ = buffer->offset;
  *next++ = block->marks & GPU_UNBORN ? block->size : 0;
  for (int d = 0; d < layout->rank; d++) *next++ = layout->shape[d];
  for (int d = 0; buffer->strided && d < layout->rank; d++) *next++ = (uint64_t)buffer->strides[d];
  return next;
}

/* Gives each buffer's block a cell, and adds the other operands to the numbers. The graph's lists
 * of those two are on top. */
static void enlist(lua_State *L, gpu_state *state, int operation, const gpu_buffer *const *buffers,
                   int count, key *made) {
  int numbers = lua_gettop(L), blocks = numbers - 1;
  lua_Debug caller;
  gpu_family_find_caller(L, &caller);
  uint64_t *next = made->words;
  *next++ = (uintptr_t)lua_topointer(L, operation);
  *next++ = (uint64_t)caller.currentline << 32 | (uint64_t)state->held.numbers;
  for (int part = 1; part < count; part++) {
    if (buffers[part]) {
      give_cell(L, state, blocks, buffers[part]->block);
      next = add_buffer(next, buffers[part]);
    } else {
      lua_pushvalue(L, operation + part);
      lua_rawseti(L, numbers, ++state->held.numbers);
      *next++ = 0;
    }
  }
  gpu_block *target = buffers[1]->block; /* NOLINT(clang-analyzer-core.*): it is always a buffer */
  target->marks |= GPU_AWAITED;
  target->revision++;
  *next++ = (uintptr_t)target->context;
  size_t length = strlen(caller.short_src);
  memcpy(next, caller.short_src, length);
  made->size = (size_t)(next - made->words) * sizeof *next + length;
}

static bool follow_last(lua_State *L, int graph, const key *given) {
  size_t size = 0;
  lua_rawgeti(L, graph, GPU_GRAPH_STATE);
  lua_rawgeti(L, -1, LAST_KEY);
  const char *last = lua_tolstring(L, -1, &size);
  if (size != given->size || memcmp(last, given->words, size) != 0) return false;
  lua_rawgeti(L, -2, LAST_NEXT);
  lua_rawseti(L, graph, GPU_GRAPH_STATE);
  return true;
}

static bool hold(lua_State *L, gpu_state *state, int count) {
  int graph = lua_gettop(L) + 1, operation = graph - count;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_lua_push_graph(L, state);
  const gpu_buffer *buffers[MOST_PARTS];
  for (int part = 1; part < count; part++) {
    buffers[part] = gpu_lua_test(L, state, operation + part, GPU_SLOT_BUFFER);
    if (!buffers[part]) continue;
    gpu_lua_check_live(L, buffers[part]);
    const gpu_block *block = buffers[part]->block;
    if (block->share.known || block->module || block->marks & GPU_UNPLAYED) {
      lua_settop(L, operation - 1);
      return false;
    }
  }
  int numbers = state->held.numbers;
  key made;
  state->held.events++;
  lua_rawgeti(L, graph, GPU_GRAPH_BLOCKS);
  lua_rawgeti(L, graph, GPU_GRAPH_NUMBERS);
  enlist(L, state, operation, buffers, count, &made);
  if (!follow_last(L, graph, &made)) {
    lua_settop(L, graph - 1);
    lua_pushlstring(L, (const char *)made.words, made.size);
    lua_pushinteger(L, numbers);
    lua_rotate(L, operation, 2);
    gpu_lua_follow_key(L, state, count + 2);
  }
  lua_settop(L, operation - 1);
  return true;
}

GPU_RARE bool gpu_lua_hold(lua_State *L, gpu_state *state, int count) {
  bool held = hold(L, state, count);
  if (held) gpu_lua_bound_graph(L, state);
  return held;
}

GPU_RARE bool gpu_lua_hold_copy(lua_State *L, gpu_state *state, int to, int from) {
  const gpu_buffer *target = lua_touserdata(L, to), *source = lua_touserdata(L, from);
  gpu_lua_check_writable(L, target);
  gpu_block *copy = target->block, *original = source->block;
  bool is_twin = gpu_buffer_covers_unborn(target) && !source->strided && source->offset == 0;
  lua_pushboolean(L, true);
  lua_pushvalue(L, to);
  lua_pushvalue(L, from);
  if (!hold(L, state, 3)) return false;
  if (is_twin) {
    copy->original = original;
    copy->copied_at = copy->revision + original->revision;
  }
  gpu_lua_bound_graph(L, state);
  return true;
}
