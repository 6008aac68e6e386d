/* Writing and reading a whole buffer. */
#include "format/format.h"
#include "lua/buffer/buffer.h"

#include <limits.h>

void gpu_lua_upload(lua_State *L, gpu_state *state, int to, const void *from) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_range range = gpu_lua_range(L, state, to);
    if (gpu_upload(range, from, &error)) return;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
}

void gpu_lua_fill(lua_State *L, gpu_state *state, int to, const void *pattern, size_t size) {
  gpu_error error;
  if (!gpu_fill(gpu_lua_range(L, state, to), pattern, size, &error)) gpu_lua_raise(L, &error);
}

void gpu_lua_copy(lua_State *L, gpu_state *state, int to, int from) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_range range = gpu_lua_range(L, state, to);
    if (gpu_copy(range, gpu_lua_range(L, state, from), &error)) return;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
}

void gpu_lua_read(lua_State *L, const gpu_state *state, int from, size_t start, size_t bytes,
                  void *to) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_range range = gpu_range_part(gpu_lua_range(L, state, from), start, bytes);
    if (gpu_download(to, range, &error)) return;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
}

void *gpu_lua_download(lua_State *L, gpu_state *state, int from) {
  size_t bytes = gpu_lua_check_buffer(L, state, from)->bytes;
  void *data = *gpu_lua_scratch(L, state, bytes + 1);
  gpu_lua_read(L, state, from, 0, bytes, data);
  return data;
}

/* A flat list fills any shape of its count, and any shape fills a flat buffer. */
static void check_fit(lua_State *L, int from, const gpu_buffer *target, const gpu_layout *source) {
  size_t bytes = 0;
  gpu_layout_bytes(source, &bytes);
  bool flat = source->rank == 1 || target->layout.rank == 1;
  if (source->type == target->layout.type && bytes == target->bytes &&
      (flat || bytes == 0 || gpu_layout_same_shape(source, &target->layout)))
    return;
  char wanted[GPU_LAYOUT_TEXT_SIZE], got[GPU_LAYOUT_TEXT_SIZE];
  gpu_lua_bad_argument(L, from, "%s expected, got %s%s", gpu_layout_text(&target->layout, wanted),
                       gpu_layout_text(source, got),
                       source->type == target->layout.type ? "" : "; convert it first");
}

void gpu_lua_write(lua_State *L, gpu_state *state, int to, int from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  if (lua_istable(L, from)) {
    gpu_layout layout = {.type = target->layout.type};
    gpu_lua_measure_table(L, from, &layout);
    check_fit(L, from, target, &layout);
    gpu_lua_read_table(L, state, from, &layout, to, true);
  } else if (lua_type(L, from) == LUA_TSTRING) {
    size_t length = lua_rawlen(L, from);
    if (length != target->bytes)
      gpu_lua_bad_argument(L, from, "%zu bytes expected, got %zu", target->bytes, length);
    gpu_lua_upload(L, state, to, lua_tostring(L, from));
  } else if (gpu_lua_test(L, state, from, GPU_SLOT_BUFFER)) {
    check_fit(L, from, target, &gpu_lua_check_buffer(L, state, from)->layout);
    gpu_lua_copy(L, state, to, from);
  } else {
    const char *advice = lua_type(L, from) == LUA_TNUMBER ? "; fill sets every element" : "";
    gpu_lua_bad_argument(L, from, "table, buffer or string expected, got %s%s",
                         gpu_lua_type_name(L, from), advice);
  }
}

int gpu_buffer_write(lua_State *L) {
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "write sets every element");
  gpu_lua_write(L, gpu_lua_state(L), 1, 2);
  lua_settop(L, 1);
  return 1;
}

int gpu_buffer_fill(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_type type = gpu_lua_check_buffer(L, state, 1)->layout.type;
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "fill sets every element");
  uint64_t pattern;
  if (!gpu_lua_to_element(L, 2, type, &pattern))
    return luaL_argerror(L, 2, gpu_lua_push_misfit(L, 2, type, ""));
  gpu_lua_fill(L, state, 1, &pattern, gpu_type_sizes[type]);
  lua_settop(L, 1);
  return 1;
}

int gpu_buffer_totable(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_layout *layout = &gpu_lua_check_buffer(L, state, 1)->layout;
  size_t count = 1;
  for (int d = 0; d < layout->rank && layout->shape[d] > 0; d++) count *= layout->shape[d];
  if (count > INT_MAX)
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "%zu values are too many for tables; take a sub or tobytes",
                 count);
  gpu_lua_push_table(L, state, 1);
  return 1;
}

int gpu_buffer_tobytes(lua_State *L) {
  gpu_lua_check_no_more(L, 2, GPU_STRAY_NUMBER,
                        "the bytes come in the buffer's own type and order");
  gpu_state *state = gpu_lua_state(L);
  size_t bytes = gpu_lua_check_buffer(L, state, 1)->bytes;
  const char *data = gpu_lua_download(L, state, 1);
  gpu_lua_make_room(L, state, bytes);
  lua_pushlstring(L, data, bytes);
  return 1;
}

int gpu_buffer_save(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_array array = {gpu_lua_check_buffer(L, state, 1)->layout, NULL};
  gpu_lua_forbid(L, state->limits.no_files, "files");
  const char *path = gpu_lua_check_text(L, 2);
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "save takes only a path");
  gpu_error error;
  if (!gpu_format_accepts(path, &array.layout, &error)) gpu_lua_raise(L, &error);
  array.data = gpu_lua_download(L, state, 1);
  gpu_lua_make_room(L, state, GPU_FORMAT_ROOM);
  for (int attempt = 0; !gpu_format_save(path, &array, &error); attempt++) {
    if (error.kind != GPU_OUT_OF_MEMORY || attempt > 0) return gpu_lua_file_failure(L, &error);
    gpu_lua_reclaim(L, state);
  }
  lua_pushboolean(L, true);
  return 1;
}
