#include "lua/buffer/transfer.h"

#include "lua/buffer/create.h"
#include "lua/buffer/element.h"
#include "lua/buffer/holding.h"
#include "lua/planner/family.h"

#include <string.h>

#define FAMILY "gpu.array.copies"

/* Fetching a span of this size, to pick a view's elements from it, beats compiling a kernel. */
#define SMALL_SPAN ((size_t)1 << 20)

bool gpu_buffer_takes_kernels(const gpu_buffer *buffer) {
  gpu_error ignored;
  return !buffer->block->pinned && gpu_context_compiler(buffer->block->context, &ignored);
}

/* A fused call moves even dense buffers with a kernel, which can then join others. */
static bool is_worth_holding(const gpu_state *state, const gpu_buffer *buffer) {
  return gpu_lua_is_holding(state) && buffer->bytes > 0 && buffer->layout.type != GPU_C128 &&
         !buffer->block->share.known && gpu_buffer_takes_kernels(buffer);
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

void gpu_lua_write_span(lua_State *L, const gpu_state *state, int to, size_t start, size_t bytes,
                        const void *from) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_range range = gpu_range_part(gpu_lua_range(L, state, to), start, bytes);
    if (gpu_upload(range, from, &error)) return;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
}

static void write_span(lua_State *L, const gpu_state *state, int to, const void *from) {
  gpu_lua_write_span(L, state, to, 0, SIZE_MAX, from);
}

/* Moves the elements below `place` to or from `dense`, and gives the end of those there. */
static char *walk(const gpu_buffer *view, int d, char *place, char *dense, bool reading) {
  size_t size = gpu_type_sizes[view->layout.type];
  if (d == view->layout.rank) {
    memcpy(reading ? dense : place, reading ? place : dense, size);
    return dense + size;
  }
  for (ptrdiff_t i = 0; i < (ptrdiff_t)view->layout.shape[d]; i++)
    dense = walk(view, d + 1, place + i * view->strides[d] * (ptrdiff_t)size, dense, reading);
  return dense;
}

static void move_through_span(lua_State *L, gpu_state *state, int index, void *dense,
                              bool reading) {
  const gpu_buffer *view = gpu_lua_check_buffer(L, state, index);
  gpu_range span = gpu_buffer_span(view);
  char *all = *gpu_lua_scratch(L, state, span.bytes);
  gpu_lua_read(L, state, index, 0, span.bytes, all);
  walk(view, 0, all + (view->offset - span.offset), dense, reading);
  if (!reading) write_span(L, state, index, all);
  lua_pop(L, 1);
}

/* Pushes a dense temporary like the buffer, and gives its index. */
static int push_stage(lua_State *L, gpu_state *state, const gpu_buffer *like) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_lua_check_live(L, like);
  gpu_lua_push_buffer(L, state, like->block->context, &like->layout, false);
  return lua_gettop(L);
}

static void drop_stage(lua_State *L) {
  gpu_buffer_discard(lua_touserdata(L, -1));
  lua_pop(L, 1);
}

void *gpu_lua_download(lua_State *L, gpu_state *state, int from) {
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  bool by_kernel = source->strided && gpu_buffer_span(source).bytes > SMALL_SPAN &&
                   gpu_buffer_takes_kernels(source);
  void *data = *gpu_lua_scratch(L, state, source->bytes + 1);
  if (by_kernel) {
    int stage = push_stage(L, state, source);
    gpu_lua_copy(L, state, stage, from);
    gpu_lua_read(L, state, stage, 0, source->bytes, data);
    drop_stage(L);
  } else if (source->strided) {
    move_through_span(L, state, from, data, true);
  } else {
    gpu_lua_read(L, state, from, 0, source->bytes, data);
  }
  return data;
}

void gpu_lua_upload(lua_State *L, gpu_state *state, int to, const void *from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  gpu_lua_check_writable(L, target);
  if (!target->strided) {
    write_span(L, state, to, from);
  } else if (gpu_buffer_takes_kernels(target)) {
    int stage = push_stage(L, state, target);
    write_span(L, state, stage, from);
    gpu_lua_copy(L, state, to, stage);
    drop_stage(L);
  } else {
    move_through_span(L, state, to, (void *)from, false);
  }
}

/* Without wide fills, a driver needs one copy for each doubling of the filled part. */
static bool fills_slowly(const gpu_state *state, const gpu_buffer *target, const char *pattern,
                         size_t size) {
  return size > 4 && memcmp(pattern, pattern + 4, size - 4) != 0 && target->bytes > 4 * size &&
         !target->block->context->backend->has.wide_fills &&
         !gpu_session_in_finalizer(&state->session) && gpu_buffer_takes_kernels(target);
}

void gpu_lua_fill(lua_State *L, gpu_state *state, int to, const void *pattern, size_t size) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  gpu_lua_check_writable(L, target);
  gpu_error error;
  if (!target->strided && !is_worth_holding(state, target) &&
      !fills_slowly(state, target, pattern, size)) {
    if (!gpu_fill(gpu_lua_range(L, state, to), pattern, size, &error)) gpu_lua_raise(L, &error);
  } else if (gpu_buffer_takes_kernels(target)) {
    uint64_t words[2] = {0};
    memcpy(words, pattern, size);
    lua_pushvalue(L, to);
    gpu_lua_push_word(L, words[0]);
    gpu_lua_push_word(L, words[1]);
    gpu_family_call(L, state, FAMILY, "fill", 3, 0);
  } else {
    char *data = *gpu_lua_scratch(L, state, target->bytes);
    for (size_t done = 0; done < target->bytes; done += size) memcpy(data + done, pattern, size);
    move_through_span(L, state, to, data, false);
    lua_pop(L, 1);
  }
}

static GPU_RARE void copy_strided(lua_State *L, gpu_state *state, int to, int from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  gpu_lua_check_writable(L, target);
  bool kernels[] = {gpu_buffer_takes_kernels(target), gpu_buffer_takes_kernels(source)};
  bool gathers = source->strided && kernels[1];
  if (kernels[0] && kernels[1] && target->block->context == source->block->context) {
    lua_pushvalue(L, to);
    lua_pushvalue(L, from);
    gpu_family_call(L, state, FAMILY, "copy", 2, 0);
  } else if (gathers || (target->strided && kernels[0])) {
    int stage = push_stage(L, state, gathers ? source : target);
    gpu_lua_copy(L, state, stage, from);
    gpu_lua_copy(L, state, to, stage);
    drop_stage(L);
  } else {
    gpu_lua_upload(L, state, to, gpu_lua_download(L, state, from));
    lua_pop(L, 1);
  }
}

void gpu_lua_copy(lua_State *L, gpu_state *state, int to, int from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  bool holds = is_worth_holding(state, target) && is_worth_holding(state, source) &&
               target->block->context == source->block->context;
  bool is_simple = holds && target->block != source->block &&
                   gpu_layout_same_shape(&target->layout, &source->layout);
  if (is_simple && gpu_lua_hold_copy(L, state, to, from)) return;
  if (target->strided || source->strided || holds) {
    copy_strided(L, state, to, from);
    return;
  }
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_lua_settle_buffer(L, gpu_lua_check_buffer(L, state, from), true);
    gpu_range range = gpu_lua_range(L, state, to);
    if (gpu_copy(range, gpu_lua_range(L, state, from), &error)) return;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
}
