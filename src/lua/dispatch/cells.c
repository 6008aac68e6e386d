#include "lua/dispatch/cells.h"

#include "core/block/block.h"
#include "lua/buffer/shape.h"
#include "lua/held.h"
#include "lua/planner/family.h"

#include <string.h>

#define MOST_PARTS 10 /* of an operation: itself, its target and its operands */

bool gpu_cells_hold(lua_State *L, gpu_state *state, int count) {
  for (int index = -count; index < 0; index++) {
    const gpu_buffer *buffer = gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
    if (!buffer) continue;
    gpu_lua_check_live(L, buffer);
    const gpu_block *block = buffer->block;
    if (block->share.known || block->module || block->marks & GPU_UNPLAYED) {
      lua_pop(L, count);
      return false;
    }
  }
  gpu_lua_hold(L, state, count);
  return true;
}

static int hold(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  lua_pushboolean(L, gpu_lua_is_holding(state) && gpu_cells_hold(L, state, lua_gettop(L)));
  return 1;
}

static size_t unborn_size(const gpu_block *block) {
  return block->marks & GPU_UNBORN ? block->size : 0;
}

static void give_cell(lua_State *L, int blocks, gpu_block *block) {
  if (block->marks & GPU_HELD) return;
  block->cell = (int)lua_rawlen(L, blocks) + 1;
  lua_pushlightuserdata(L, block);
  lua_rawseti(L, blocks, block->cell);
  block->marks |= GPU_HELD;
  block->holders++;
}

static int enlist(lua_State *L) {
  enum { BLOCKS = 1, NUMBERS, OPERATION, TARGET };
  const gpu_state *state = gpu_lua_state(L);
  lua_Debug caller;
  gpu_family_find_caller(L, &caller);
  uint64_t key[sizeof caller.short_src + MOST_PARTS * (5 + 2 * GPU_MAX_RANK)], *next = key;
  lua_Integer numbers = (lua_Integer)lua_rawlen(L, NUMBERS);
  *next++ = (uintptr_t)lua_topointer(L, OPERATION);
  *next++ = (uint64_t)caller.currentline << 32 | (uint64_t)numbers;
  for (int index = TARGET, top = lua_gettop(L); index <= top; index++) {
    const gpu_buffer *buffer = gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
    if (!buffer) {
      lua_pushvalue(L, index);
      lua_rawseti(L, NUMBERS, ++numbers);
      *next++ = 0;
      continue;
    }
    gpu_lua_check_live(L, buffer);
    gpu_block *block = buffer->block;
    const gpu_layout *layout = &buffer->layout;
    give_cell(L, BLOCKS, block);
    *next++ = (uint64_t)block->cell << 32 | (uint64_t)layout->type << 16 |
              (uint64_t)layout->rank << 8 | buffer->strided;
    *next++ = buffer->offset;
    *next++ = unborn_size(block);
    for (int d = 0; d < layout->rank; d++) *next++ = layout->shape[d];
    for (int d = 0; buffer->strided && d < layout->rank; d++)
      *next++ = (uint64_t)buffer->strides[d];
    if (index != TARGET) continue;
    *next++ = (uintptr_t)block->context;
    block->marks |= GPU_AWAITED;
    block->revision++;
  }
  size_t length = strlen(caller.short_src);
  memcpy(next, caller.short_src, length);
  lua_pushlstring(L, (const char *)key, (size_t)(next - key) * sizeof *key + length);
  return 1;
}

static int cell_of(lua_State *L) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_lua_state(L), 1);
  lua_pushinteger(L, buffer->block->cell);
  lua_pushboolean(L, !buffer->strided && buffer->bytes == unborn_size(buffer->block));
  return 2;
}

static int liveness(lua_State *L) {
  bool exact = lua_toboolean(L, 2);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (lua_Integer cell = 1, count = (lua_Integer)lua_rawlen(L, 1); cell <= count; cell++) {
    lua_rawgeti(L, 1, cell);
    const gpu_block *block = lua_touserdata(L, -1);
    lua_pop(L, 1);
    bool dead = block && (exact ? block->holders == 1 : (block->marks & GPU_FREED) != 0);
    luaL_addchar(&text, !block ? '-' : dead ? '0' : '1');
  }
  luaL_pushresult(&text);
  return 1;
}

static int view_cell(lua_State *L) {
  gpu_block *block = lua_touserdata(L, 1);
  gpu_buffer made = {.layout.type = gpu_lua_check_type(L, 2), .is_view = true};
  gpu_lua_read_lengths(L, 4, &made.layout);
  gpu_layout_bytes(&made.layout, &made.bytes);
  made.offset = (size_t)lua_tointeger(L, 3) * gpu_type_sizes[made.layout.type];
  if (lua_istable(L, 5)) {
    ptrdiff_t strides[GPU_MAX_RANK];
    gpu_lua_read_strides(L, 5, made.layout.rank, strides);
    gpu_buffer_set_strides(&made, strides);
  }
  gpu_buffer *view = gpu_lua_new(L, gpu_lua_state(L), GPU_SLOT_BUFFER, sizeof *view, 0);
  made.block = block;
  made.generation = block->generation;
  block->holders++;
  *view = made;
  return 1;
}

static int release(lua_State *L) {
  lua_rawgeti(L, 1, lua_tointeger(L, 2));
  gpu_block *block = lua_touserdata(L, -1);
  lua_pushboolean(L, false);
  lua_rawseti(L, 1, lua_tointeger(L, 2));
  if (!block) return 0;
  bool lost = lua_toboolean(L, 3) && block->marks & GPU_AWAITED && block->marks & GPU_UNBORN;
  block->marks &= ~(unsigned)(GPU_HELD | GPU_AWAITED | GPU_FREED);
  if (lost)
    gpu_block_free(block);
  else
    gpu_block_drop(block);
  return 0;
}

const luaL_Reg gpu_cell_primitives[] = {
    {"hold", hold},           {"enlist", enlist},   {"cell_of", cell_of}, {"liveness", liveness},
    {"view_cell", view_cell}, {"release", release}, {NULL, NULL}};
