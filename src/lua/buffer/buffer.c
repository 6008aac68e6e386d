/* The buffer type: its life, its fields, its elements and its views. */
#include "lua/buffer/buffer.h"

#include <string.h>

gpu_buffer *gpu_lua_check_buffer(lua_State *L, const gpu_state *state, int index) {
  gpu_buffer *buffer = gpu_lua_check(L, state, index, GPU_SLOT_BUFFER);
  gpu_lua_check_live(L, buffer);
  return buffer;
}

gpu_range gpu_lua_range(lua_State *L, const gpu_state *state, int index) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, index);
  gpu_lua_ready(L, buffer->block->context);
  return (gpu_range){buffer->block, buffer->offset, buffer->bytes};
}

static int let_go(lua_State *L, bool for_all) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_buffer *buffer = gpu_lua_check(L, state, 1, GPU_SLOT_BUFFER);
  if (!state->closed && gpu_buffer_is_live(buffer)) {
    if (for_all && buffer->block->share.acquired)
      gpu_lua_fail(L, GPU_NOT_ALLOWED, "the host has acquired this buffer, and not released it");
    if (for_all && !buffer->is_view)
      gpu_block_free(buffer->block);
    else
      gpu_block_drop(buffer->block);
  }
  buffer->block = NULL;
  return 0;
}

static int collect(lua_State *L) {
  return let_go(L, false);
}

static int free_now(lua_State *L) {
  return let_go(L, true);
}

/* Pushes a view of the buffer at 1, starting `offset` bytes into it. */
static int push_view(lua_State *L, const gpu_state *state, const gpu_layout *layout,
                     size_t offset) {
  gpu_buffer *view = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *view, 0);
  const gpu_buffer *parent = gpu_lua_check_buffer(L, state, 1);
  *view = (gpu_buffer){.block = parent->block,
                       .generation = parent->generation,
                       .offset = parent->offset + offset,
                       .layout = *layout,
                       .is_view = true};
  gpu_layout_bytes(layout, &view->bytes);
  view->block->holders++;
  return 1;
}

static size_t row_bytes(const gpu_buffer *buffer) {
  return buffer->bytes ? buffer->bytes / buffer->layout.shape[0] : 0;
}

static int push_row(lua_State *L, const gpu_state *state, const gpu_buffer *buffer, size_t row) {
  gpu_layout layout = {buffer->layout.type, buffer->layout.rank - 1, {0}};
  memcpy(layout.shape, buffer->layout.shape + 1, (size_t)layout.rank * sizeof(size_t));
  return push_view(L, state, &layout, row * row_bytes(buffer));
}

static gpu_range element_range(lua_State *L, const gpu_buffer *buffer, size_t position) {
  size_t size = gpu_type_sizes[buffer->layout.type];
  gpu_lua_ready(L, buffer->block->context);
  return (gpu_range){buffer->block, buffer->offset + position * size, size};
}

/* The position, from 0, that argument 2 names; or false. */
static bool to_position(lua_State *L, const gpu_buffer *buffer, size_t *position) {
  lua_Integer index = lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0;
  *position = (size_t)index - 1;
  return index >= 1 && (lua_Unsigned)index <= buffer->layout.shape[0];
}

static int get_field(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL) return 1;
  static const char *const fields[] = {"type", "shape", "count", "bytes", "device"};
  size_t field = 0;
  while (field < GPU_COUNT(fields) && strcmp(lua_tostring(L, 2), fields[field]) != 0) field++;
  if (field == GPU_COUNT(fields)) return 0;
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  switch (field) {
  case 0: lua_pushstring(L, gpu_type_names[buffer->layout.type]); break;
  case 1: gpu_lua_push_shape(L, state, &buffer->layout); break;
  case 2: lua_pushinteger(L, (lua_Integer)gpu_buffer_count(buffer)); break;
  case 3: lua_pushinteger(L, (lua_Integer)buffer->bytes); break;
  default: gpu_lua_push_device(L, state, buffer->block->context);
  }
  return 1;
}

static int get(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING) return get_field(L);
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  size_t position;
  if (!to_position(L, buffer, &position)) return 0;
  if (buffer->layout.rank > 1) return push_row(L, state, buffer, position);
  uint64_t element;
  gpu_error error;
  for (int attempt = 0; !gpu_element_get(&element, element_range(L, buffer, position), &error);
       attempt++) {
    gpu_lua_recover(L, buffer->block->context, &error, attempt);
    gpu_lua_check_live(L, buffer);
  }
  gpu_lua_push_element(L, buffer->layout.type, &element);
  return 1;
}

static int set(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  lua_settop(L, 3);
  size_t position;
  if (!to_position(L, buffer, &position)) {
    char text[GPU_LAYOUT_TEXT_SIZE];
    return luaL_error(L,
                      lua_type(L, 2) == LUA_TNUMBER ? "index %s is out of range for %s"
                                                    : "cannot set field '%s' of %s",
                      luaL_tolstring(L, 2, NULL), gpu_layout_text(&buffer->layout, text));
  }
  if (buffer->layout.rank > 1) {
    push_row(L, state, buffer, position);
    gpu_lua_write(L, state, 4, 3);
    return 0;
  }
  uint64_t element;
  if (!gpu_lua_to_element(L, 3, buffer->layout.type, &element)) {
    const char *place = lua_pushfstring(L, " at [%I]", (lua_Integer)position + 1);
    return luaL_error(L, "%s", gpu_lua_push_misfit(L, 3, buffer->layout.type, place));
  }
  gpu_error error;
  if (!gpu_element_set(element_range(L, buffer, position), &element, &error))
    gpu_lua_raise(L, &error);
  return 0;
}

static int length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)gpu_lua_check_buffer(L, gpu_lua_state(L), 1)->layout.shape[0]);
  return 1;
}

static int sub(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  gpu_lua_check_no_more(L, 4, GPU_STRAY_MESSAGE, "sub takes one range, of rows");
  lua_Integer rows = (lua_Integer)buffer->layout.shape[0];
  lua_Integer i = luaL_checkinteger(L, 2), j = luaL_optinteger(L, 3, -1);
  lua_Integer first = i < 0 ? rows + i + 1 : i, last = j < 0 ? rows + j + 1 : j;
  bool first_fits = first >= 1 && first - 1 <= rows;
  if (!first_fits || last < 0 || last > rows)
    gpu_lua_bad_argument(L, first_fits ? 3 : 2, "index %lld is out of range for a length of %lld",
                         (long long)(first_fits ? j : i), (long long)rows);
  gpu_layout layout = buffer->layout;
  layout.shape[0] = last >= first ? (size_t)(last - first + 1) : 0;
  return push_view(L, state, &layout, (size_t)(first - 1) * row_bytes(buffer));
}

static int reshape(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  gpu_layout layout = {.type = buffer->layout.type};
  char old[GPU_LAYOUT_TEXT_SIZE], new[GPU_LAYOUT_TEXT_SIZE];
  if (gpu_lua_check_shape(L, state, 2, &layout) != buffer->bytes)
    gpu_lua_bad_argument(L, 2, "%s does not have the %zu elements of %s",
                         gpu_layout_text(&layout, new), gpu_buffer_count(buffer),
                         gpu_layout_text(&buffer->layout, old));
  return push_view(L, state, &layout, 0);
}

static int view_as(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  gpu_layout layout = buffer->layout;
  size_t *last = &layout.shape[layout.rank - 1], bytes = *last * gpu_type_sizes[layout.type];
  layout.type = gpu_lua_check_type(L, 2);
  gpu_lua_check_no_more(L, 3, GPU_STRAY_MESSAGE, "reshape the view");
  size_t size = gpu_type_sizes[layout.type];
  if (bytes % size != 0)
    gpu_lua_bad_argument(L, 2, "the last dimension has %zu bytes, not a multiple of %zu", bytes,
                         size);
  if (buffer->offset % size != 0)
    gpu_lua_bad_argument(L, 2, "the view starts at byte %zu, not a multiple of %zu; clone it first",
                         buffer->offset, size);
  *last = bytes / size;
  return push_view(L, state, &layout, 0);
}

void gpu_lua_define_buffers(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__index", get},      {"__newindex", set},
                                         {"__len", length},     {"__gc", collect},
                                         {"__close", free_now}, {"__tostring", gpu_buffer_print},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {{"sub", sub},
                                     {"reshape", reshape},
                                     {"view", view_as},
                                     {"free", free_now},
                                     {"write", gpu_buffer_write},
                                     {"fill", gpu_buffer_fill},
                                     {"totable", gpu_buffer_totable},
                                     {"tobytes", gpu_buffer_tobytes},
                                     {"save", gpu_buffer_save},
                                     {"clone", gpu_buffer_clone},
                                     {"convert", gpu_buffer_convert},
                                     {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_BUFFER, "buffer", metamethods, methods);
}
