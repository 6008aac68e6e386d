#include "lua/dispatch/routines.h"

#include "lua/buffer/buffer.h"

#include <string.h>

#define MOST_WORDS 128
#define MOST_DEPTH 2 /* of tables in tables */
#define PLACE_BITS 7 /* a memo has a key and a routine at each of 128 places */
#define ALIGNMENT 16 /* bytes: the most that a schedule may ask of an offset */

/* All that a routine may depend on. It is `spoilt` by a value that cannot be described. */
typedef struct {
  int count;
  bool spoilt;
  uint64_t hash, words[MOST_WORDS];
} signature;

static void add(signature *self, uint64_t word) {
  self->spoilt |= self->count == MOST_WORDS;
  if (!self->spoilt) self->words[self->count++] = word;
  self->hash = ((self->hash ^ self->hash >> 32) + word) * 0x9E3779B97F4A7C15U;
}

static void add_layout(signature *self, const gpu_layout *layout) {
  add(self, (uint64_t)layout->type << 8 | (uint64_t)layout->rank);
  for (int d = 0; d < layout->rank; d++) add(self, layout->shape[d]);
}

static void add_object(signature *self, lua_State *L, const gpu_state *state, int index) {
  const gpu_buffer *buffer = gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
  if (buffer && gpu_buffer_is_live(buffer)) {
    add(self, buffer->offset % ALIGNMENT << 8 | (buffer->block->pinned ? 8U : 0U) |
                  (buffer->strided ? 4U : 0U));
    add(self, (uintptr_t)buffer->block->context);
    add_layout(self, &buffer->layout);
    for (int d = 0; buffer->strided && d < buffer->layout.rank; d++)
      add(self, (uint64_t)buffer->strides[d]);
    return;
  }
  const gpu_layout *shape = gpu_lua_test(L, state, index, GPU_SLOT_SHAPE);
  add(self, 1);
  if (shape) add_layout(self, shape);
  self->spoilt |= !shape;
}

static void add_text(signature *self, const char *text, size_t size) {
  add(self, size);
  for (size_t done = 0; done < size && !self->spoilt; done += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, text + done, gpu_smaller(size - done, sizeof word));
    add(self, word);
  }
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it */
static void add_value(signature *self, lua_State *L, const gpu_state *state, int index, int depth) {
  int type = lua_type(L, index), is_integer = lua_isinteger(L, index);
  add(self, (uint64_t)(type << 2 | is_integer << 1 | lua_toboolean(L, index)));
  if (is_integer) {
    add(self, (uint64_t)lua_tointeger(L, index));
  } else if (type == LUA_TUSERDATA) {
    add_object(self, L, state, index);
  } else if (type == LUA_TNUMBER) {
    lua_Number value = lua_tonumber(L, index);
    add_text(self, (const char *)&value, sizeof value);
  } else if (type == LUA_TSTRING) {
    add_text(self, lua_tostring(L, index), lua_rawlen(L, index));
  } else if (type == LUA_TTABLE && gpu_lua_test_device(L, state, index)) {
    add(self, (uintptr_t)lua_topointer(L, index));
  } else if (type == LUA_TTABLE) {
    int top = lua_gettop(L);
    self->spoilt |= depth == MOST_DEPTH || lua_getmetatable(L, index);
    for (lua_pushnil(L); !self->spoilt && lua_next(L, index); lua_pop(L, 1))
      for (int part = 1; part <= 2; part++) add_value(self, L, state, top + part, depth + 1);
    lua_settop(L, top);
    add(self, UINT64_MAX);
  } else {
    self->spoilt |= type != LUA_TNIL && type != LUA_TBOOLEAN;
  }
}

/* Gives the place of the signature's key in a memo, or 0 if it is spoilt. */
static int sign(signature *self, lua_State *L, const gpu_state *state, int count,
                const gpu_context *context) {
  self->count = 0, self->spoilt = false, self->hash = 0;
  add(self, (uintptr_t)context);
  for (int index = 1; index <= count && !self->spoilt; index++) add_value(self, L, state, index, 0);
  return self->spoilt ? 0 : 2 * (int)(self->hash >> (64 - PLACE_BITS)) + 1;
}

bool gpu_routine_find(lua_State *L, const gpu_state *state, int memo, int count,
                      const gpu_context *context) {
  signature given;
  int place = sign(&given, L, state, count, context);
  if (place == 0) return false;
  size_t size = 0;
  lua_rawgeti(L, memo, place);
  const char *key = lua_tolstring(L, -1, &size);
  bool found =
      key && size == (size_t)given.count * sizeof(uint64_t) && memcmp(key, given.words, size) == 0;
  lua_pop(L, 1);
  if (found) lua_rawgeti(L, memo, place + 1);
  return found;
}

void gpu_routine_keep(lua_State *L, const gpu_state *state, int memo, int count,
                      const gpu_context *context) {
  signature given;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int place = sign(&given, L, state, count, context);
  if (place == 0) return;
  lua_pushlstring(L, (const char *)given.words, (size_t)given.count * sizeof(uint64_t));
  /* Either store can fail for want of memory, and no key may be left with another's routine. */
  lua_pushboolean(L, false);
  lua_rawseti(L, memo, place);
  lua_pushvalue(L, -2);
  lua_rawseti(L, memo, place + 1);
  lua_rawseti(L, memo, place);
}
