#include "lua/buffer/buffer.h"

#include <stdlib.h>
#include <string.h>

void gpu_buffer_strides(const gpu_buffer *buffer, ptrdiff_t *strides) {
  ptrdiff_t dense = 1;
  for (int d = buffer->layout.rank - 1; d >= 0; d--) {
    strides[d] = buffer->strided ? buffer->strides[d] : dense;
    if (buffer->layout.shape[d] > 0) dense *= (ptrdiff_t)buffer->layout.shape[d];
  }
}

/* No two elements are one if each dimension steps over all that the finer ones reach together.
 * Slices, flips and permutations of distinct elements always pass this test. */
static bool may_repeat(const gpu_buffer *buffer) {
  const gpu_layout *layout = &buffer->layout;
  for (int d = 0; d < layout->rank; d++) {
    size_t step = (size_t)llabs(buffer->strides[d]), reach = 0;
    for (int other = 0; other < layout->rank; other++) {
      size_t finer = (size_t)llabs(buffer->strides[other]);
      if (other != d && finer <= step) reach += finer * (layout->shape[other] - 1);
    }
    if (layout->shape[d] > 1 && step <= reach) return true;
  }
  return false;
}

void gpu_buffer_set_strides(gpu_buffer *buffer, const ptrdiff_t *strides) {
  const gpu_layout *layout = &buffer->layout;
  ptrdiff_t dense[GPU_MAX_RANK];
  buffer->strided = false;
  gpu_buffer_strides(buffer, dense);
  bool differs = false, empty = false;
  for (int d = 0; d < layout->rank; d++) {
    differs |= layout->shape[d] > 1 && strides[d] != dense[d];
    empty |= layout->shape[d] == 0;
  }
  memmove(buffer->strides, strides, (size_t)layout->rank * sizeof *strides);
  buffer->strided = differs && !empty;
  buffer->repeats = buffer->strided && may_repeat(buffer);
}

gpu_range gpu_buffer_span(const gpu_buffer *buffer) {
  if (!buffer->strided) return (gpu_range){buffer->block, buffer->offset, buffer->bytes};
  size_t size = gpu_type_sizes[buffer->layout.type];
  gpu_range span = {buffer->block, buffer->offset, size};
  for (int d = 0; d < buffer->layout.rank; d++) {
    size_t reach = (size_t)llabs(buffer->strides[d]) * (buffer->layout.shape[d] - 1) * size;
    span.bytes += reach;
    if (buffer->strides[d] < 0) span.offset -= reach;
  }
  return span;
}

bool gpu_buffers_overlap(const gpu_buffer *a, const gpu_buffer *b) {
  return a->block && b->block && gpu_ranges_overlap(gpu_buffer_span(a), gpu_buffer_span(b));
}

gpu_buffer *gpu_lua_check_buffer(lua_State *L, const gpu_state *state, int index) {
  gpu_buffer *buffer = gpu_lua_check(L, state, index, GPU_SLOT_BUFFER);
  gpu_lua_check_live(L, buffer);
  return buffer;
}

gpu_range gpu_lua_range(lua_State *L, const gpu_state *state, int index) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, index);
  gpu_lua_settle_buffer(L, buffer, true);
  gpu_lua_ready(L, buffer->block->context);
  return gpu_buffer_span(buffer);
}

GPU_RARE void gpu_lua_note_made(lua_State *L, const gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_MADE);
  lua_pushvalue(L, -2);
  lua_pushinteger(L, state->nested_calls);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

void gpu_lua_check_work(lua_State *L, const gpu_state *state, double count) {
  uint64_t most = state->limits.work_items;
  if (most && count > (double)most)
    gpu_lua_fail(L, GPU_NOT_ALLOWED,
                 "the host allows %llu work-items, and so no %.0f elements that repeat",
                 (unsigned long long)most, count);
}

gpu_buffer *gpu_lua_push_view(lua_State *L, const gpu_state *state, int parent,
                              const gpu_layout *layout, ptrdiff_t shift, const ptrdiff_t *strides) {
  size_t bytes;
  if (!gpu_layout_bytes(layout, &bytes)) gpu_lua_bad_argument(L, 2, "the size in bytes overflows");
  gpu_buffer *view = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *view, 0);
  const gpu_buffer *whole = gpu_lua_check_buffer(L, state, parent);
  whole->block->holders++;
  *view = (gpu_buffer){.block = whole->block,
                       .generation = whole->generation,
                       .offset = whole->offset + (bytes > 0 ? (size_t)shift : 0),
                       .bytes = bytes,
                       .layout = *layout,
                       .is_view = true};
  if (strides) gpu_buffer_set_strides(view, strides);
  if (view->block->marks & GPU_MADE && gpu_lua_is_holding(state)) gpu_lua_note_made(L, state);
  if (view->repeats) gpu_lua_check_work(L, state, (double)gpu_buffer_count(view));
  return view;
}

gpu_type gpu_lua_check_type(lua_State *L, int index) {
  const char *name = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : NULL;
  gpu_type type = gpu_type_named(name);
  if (type != GPU_TYPE_COUNT) return type;
  gpu_lua_bad_argument(L, index,
                       "element type expected (f16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 bool bf16 "
                       "c64 c128), got %s",
                       name ? lua_pushfstring(L, "'%s'", name) : gpu_lua_type_name(L, index));
}

const char *gpu_layout_text(const gpu_layout *layout, char text[GPU_LAYOUT_TEXT_SIZE]) {
  snprintf(text, GPU_LAYOUT_TEXT_SIZE, "%s", gpu_type_names[layout->type]);
  for (int d = 0; d < layout->rank; d++)
    gpu_append(text, GPU_LAYOUT_TEXT_SIZE, "[%zu]", layout->shape[d]);
  return text;
}
