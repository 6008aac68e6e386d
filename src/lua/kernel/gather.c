#include "lua/kernel/gather.h"

#include "lua/complex.h"
#include "lua/texture/object.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NUMBERS 65536
#define MOST_LINKS 16 /* as in lua/gpu/compiler/infer/access.lua */

typedef struct {
  lua_State *L;
  gpu_state *state;
  gpu_plan *plan;
  int anchors;
  size_t numbers;
  bool wide;
} gathering;

/* A record is a position among the table words, which move as they grow; this is the plan's own. */
#define LAUNCH_WORDS SIZE_MAX

static inline int64_t *word_at(const gathering *self, size_t record, int word) {
  return record == LAUNCH_WORDS ? &self->plan->words[word]
                                : (int64_t *)self->state->table_words.data + record + word;
}

static bool visit(gathering *self, gpu_read *read, int index, size_t record);

static size_t add_records(const gathering *self, const gpu_read *element, size_t count) {
  gpu_text *words = &self->state->table_words;
  size_t start = words->size / sizeof(int64_t);
  if (!gpu_text_grow(words, count * (size_t)element->words * sizeof(int64_t))) {
    gpu_text_free(words);
    gpu_lua_fail(self->L, GPU_OUT_OF_MEMORY, "not enough memory for a kernel's tables");
  }
  return start;
}

static int compare_keys(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

static size_t count_integer_keys(lua_State *L, int index) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count += (size_t)lua_isinteger(L, -2);
  return count;
}

/* The records start as zeros, which is nil for an element that may be that. */
static bool visit_elements(gathering *self, gpu_read *table, gpu_read *element, int index,
                           size_t record) {
  lua_State *L = self->L;
  size_t length = element->keyed ? count_integer_keys(L, index) : (size_t)lua_rawlen(L, index);
  if (length > MOST_NUMBERS) return false;
  size_t start = add_records(self, element, length), width = (size_t)element->words, found = 0;
  *word_at(self, record, table->start) = (int64_t)start;
  if (table->entries >= 0) *word_at(self, record, table->entries) = (int64_t)length;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (!lua_isinteger(L, -2)) {
      if (element->whole) return false;
      continue;
    }
    lua_Integer key = lua_tointeger(L, -2);
    lua_Unsigned place = element->keyed ? found : (lua_Unsigned)key - 1;
    if (place >= length || !visit(self, element, lua_gettop(L), start + (size_t)place * width))
      return false;
    if (element->keyed) *word_at(self, start + found * width, 0) = key;
    found++;
  }
  if (element->keyed && length > 1)
    qsort(word_at(self, start, 0), length, width * sizeof(int64_t), compare_keys);
  return found == length || element->state >= 0;
}

/* Its word is the place of the first option that the value has. */
static GPU_RARE bool visit_choice(gathering *self, gpu_read *read, int index, size_t record) {
  int top = lua_gettop(self->L), place = 1;
  for (gpu_read *option = read + 1; option < read + read->extent; option += option->extent) {
    if (visit(self, option, index, record)) {
      if (read->word >= 0) *word_at(self, record, read->word) = place;
      return true;
    }
    lua_settop(self->L, top);
    place++;
  }
  return false;
}

static GPU_RARE bool has_lengths(const gathering *self, const gpu_read *buffer) {
  for (const gpu_read *length = buffer + 1; length < buffer + buffer->extent; length++)
    if (self->plan->words[buffer->word + length->index - 1] != length->least) return false;
  return true;
}

static int count_fields(lua_State *L, int index) {
  int count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    count += lua_type(L, -2) == LUA_TSTRING || lua_isinteger(L, -2);
  return count;
}

/* Whether `ipairs` could go on past the table's length, through its chain of __index. */
static bool inherits_elements(const gathering *self, const gpu_read *read, int index) {
  lua_State *L = self->L;
  int link = lua_gettop(L) + 1, links = 0;
  lua_Integer next = (lua_Integer)lua_rawlen(L, index) + 1;
  bool inherits = false;
  for (lua_pushvalue(L, index); !inherits && lua_getmetatable(L, link); lua_settop(L, link)) {
    lua_rawgeti(L, self->anchors, read->ends);
    if (lua_rawget(L, -2) == LUA_TNIL) break;
    lua_replace(L, link);
    inherits = ++links == MOST_LINKS || !lua_istable(L, link) || lua_rawgeti(L, link, next);
  }
  lua_settop(L, link - 1);
  return inherits;
}

static GPU_RARE bool visit_table(gathering *self, gpu_read *read, int index, size_t record) {
  lua_State *L = self->L;
  if (!lua_istable(L, index)) return false;
  luaL_checkstack(L, 6, NULL);
  const void *metatable = NULL;
  if (lua_getmetatable(L, index)) {
    metatable = lua_topointer(L, -1);
    lua_pop(L, 1);
  }
  if (metatable != read->metatable) return false;
  if (read->ends >= 0 && inherits_elements(self, read, index)) return false;
  if (read->length >= 0) {
    lua_Unsigned length = lua_rawlen(L, index);
    if (length > GPU_NARROW) return false;
    *word_at(self, record, read->length) = (int64_t)length;
  }
  if (read->identity >= 0)
    *word_at(self, record, read->identity) = (int64_t)(uintptr_t)lua_topointer(L, index);
  int found = 0;
  for (gpu_read *child = read + 1; child < read + read->extent; child += child->extent) {
    if (child->step == GPU_STEP_ELEMENT) {
      if (!visit_elements(self, read, child, index, record)) return false;
      continue;
    }
    found += gpu_lua_push_field(L, index, child, self->anchors) != LUA_TNIL;
    if (!visit(self, child, lua_gettop(L), record)) return false;
    lua_pop(L, 1);
  }
  return !read->closed || count_fields(L, index) == found;
}

static bool take_shape(gathering *self, const gpu_read *read, const gpu_layout *layout) {
  if (!layout || layout->rank != read->rank) return false;
  for (int d = 0; d < layout->rank; d++) {
    self->plan->words[read->word + d] = (int64_t)layout->shape[d];
    self->wide |= layout->shape[d] > GPU_NARROW;
  }
  return true;
}

static inline bool take_buffer(const gathering *self, gpu_read *read, const gpu_buffer *buffer) {
  if (buffer->layout.type != read->type || buffer->layout.rank != read->rank ||
      !gpu_buffer_is_live(buffer) || buffer->block->pinned ||
      buffer->block->context != self->plan->context)
    return false;
  self->plan->words[read->word + read->rank + 1] =
      buffer->offset ? (int64_t)(buffer->offset / gpu_type_sizes[read->type]) : 0;
  read->buffer = buffer;
  return true;
}

/* After its dimensions come its count and its offset, in elements. */
static bool visit_buffer(gathering *self, gpu_read *read, int index) {
  const gpu_buffer *buffer = gpu_lua_test(self->L, self->state, index, GPU_SLOT_BUFFER);
  if (!buffer || buffer->strided || !take_buffer(self, read, buffer)) return false;
  int64_t *words = &self->plan->words[read->word];
  size_t count = 1;
  for (int d = 0; d < read->rank; d++) {
    size_t length = buffer->layout.shape[d];
    words[d] = (int64_t)length;
    count *= length;
    if (length > GPU_NARROW || count > GPU_NARROW) self->wide = true;
  }
  words[read->rank] = (int64_t)count;
  return true;
}

/* The same, with its span in place of its count. Then come the place of its first element in that
 * span, and its strides. */
static GPU_RARE bool visit_strided(gathering *self, gpu_read *read, int index) {
  const gpu_buffer *buffer = gpu_lua_test(self->L, self->state, index, GPU_SLOT_BUFFER);
  if (!buffer || !buffer->strided || (read->written && buffer->repeats) ||
      !take_buffer(self, read, buffer) || !take_shape(self, read, &buffer->layout))
    return false;
  int64_t *words = &self->plan->words[read->word + read->rank];
  gpu_range span = gpu_buffer_span(buffer);
  size_t size = gpu_type_sizes[read->type];
  words[0] = (int64_t)(span.bytes / size);
  words[2] = (int64_t)((buffer->offset - span.offset) / size);
  self->wide |= span.bytes / size > GPU_NARROW;
  for (int d = 0; d < read->rank; d++) {
    words[3 + d] = buffer->strides[d];
    self->wide |= (size_t)llabs(buffer->strides[d]) > GPU_NARROW;
  }
  return true;
}

static GPU_RARE bool visit_texture(gathering *self, gpu_read *read, int index) {
  const gpu_texture *texture = gpu_lua_test(self->L, self->state, index, GPU_SLOT_TEXTURE);
  if (!texture || texture->form != read->form || !gpu_buffer_is_live(&texture->texels) ||
      texture->texels.block->context != self->plan->context)
    return false;
  read->buffer = &texture->texels;
  return take_shape(self, read, &texture->texels.layout);
}

static void store_float(const gathering *self, int64_t *word, double value) {
  float narrow = (float)value;
  if (self->plan->doubles)
    memcpy(word, &value, sizeof value);
  else
    memcpy(word, &narrow, sizeof narrow);
}

static GPU_RARE bool visit_complex(gathering *self, const gpu_read *read, int index,
                                   size_t record) {
  const gpu_complex *z = gpu_lua_test_complex(self->L, self->state, index);
  if (!z || (record != LAUNCH_WORDS && ++self->numbers > MOST_NUMBERS)) return false;
  store_float(self, word_at(self, record, read->word), z->re);
  store_float(self, word_at(self, record, read->word + 1), z->im);
  return true;
}

/* A list that has held a float may hold integers too. */
static bool visit_number(gathering *self, const gpu_read *read, int index, size_t record) {
  lua_State *L = self->L;
  int64_t *word = word_at(self, record, read->word);
  bool in_list = record != LAUNCH_WORDS, is_integer = lua_isinteger(L, index);
  if (in_list && ++self->numbers > MOST_NUMBERS) return false;
  if (read->expected == GPU_CLASS_INTEGER) {
    *word = is_integer ? lua_tointeger(L, index) : 0;
    return is_integer && *word >= read->least && *word <= read->most;
  }
  if (is_integer ? !in_list : lua_type(L, index) != LUA_TNUMBER) return false;
  store_float(self, word, lua_tonumber(L, index));
  return true;
}

static inline bool visit(gathering *self, gpu_read *read, int index, size_t record) {
  lua_State *L = self->L;
  if (read->state >= 0) {
    bool truthy = lua_toboolean(L, index);
    *word_at(self, record, read->state) = truthy ? 2 : !lua_isnil(L, index);
    if (!truthy) return true;
  }
  if (read->same >= 0) {
    lua_rawgeti(L, self->anchors, read->same);
    if (!lua_rawequal(L, index, -1)) return false;
    lua_pop(L, 1);
  }
  switch (read->expected) {
  case GPU_CLASS_NIL: return lua_isnil(L, index);
  case GPU_CLASS_BOOLEAN:
    if (read->word >= 0) *word_at(self, record, read->word) = lua_toboolean(L, index);
    return lua_isboolean(L, index);
  case GPU_CLASS_INTEGER:
  case GPU_CLASS_FLOAT: return visit_number(self, read, index, record);
  case GPU_CLASS_COMPLEX: return visit_complex(self, read, index, record);
  case GPU_CLASS_TABLE: return visit_table(self, read, index, record);
  case GPU_CLASS_BUFFER:
    return visit_buffer(self, read, index) && (read->extent == 1 || has_lengths(self, read));
  case GPU_CLASS_STRIDED: return visit_strided(self, read, index) && has_lengths(self, read);
  case GPU_CLASS_CHOICE: return visit_choice(self, read, index, record);
  case GPU_CLASS_TEXTURE: return visit_texture(self, read, index);
  case GPU_CLASS_SHAPE:
    return take_shape(self, read, gpu_lua_test(L, self->state, index, GPU_SLOT_SHAPE));
  default: return true;
  }
}

gpu_gathered gpu_lua_gather(lua_State *L, gpu_state *state, gpu_plan *plan, int anchors) {
  gathering self = {L, state, plan, anchors, 0, false};
  int top = lua_gettop(L);
  bool matches = true;
  state->table_words.size = 0;
  gpu_read *end = plan->reads + plan->read_count;
  for (gpu_read *read = plan->reads; matches && read < end; read += read->extent) {
    if (read->step == GPU_STEP_ARGUMENT) {
      matches = visit(&self, read, GPU_CALL_SIZE + (int)read->index, LAUNCH_WORDS);
      if (!matches) lua_settop(L, top);
      continue;
    }
    gpu_lua_push_root(L, read, anchors);
    matches = visit(&self, read, lua_gettop(L), LAUNCH_WORDS);
    lua_settop(L, top);
  }
  plan->words[GPU_WORD_TABLES] = (int64_t)(state->table_words.size / sizeof(int64_t));
  return !matches ? GPU_GATHER_MISMATCH : self.wide ? GPU_GATHER_WIDE : GPU_GATHER_NARROW;
}
