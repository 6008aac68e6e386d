#include "core/queue/element.h"

#include "core/block/block.h"
#include "core/device/context.h"
#include "core/queue/transfer.h"

#include <stdlib.h>
#include <string.h>

#define WINDOW_SIZE ((size_t)64 << 10)

/* Any kernel of a module may write its variables, and the host what it shares. A recording neither
 * reads nor writes now. */
static bool has_windows(const gpu_block *block) {
  return !block->host && !block->module && !block->share.known &&
         !gpu_session_recording(block->context->session);
}

static struct gpu_window *fetch_window(gpu_range element, gpu_error *error) {
  gpu_block *block = element.block;
  gpu_read_ahead *ahead = &block->context->read_ahead;
  size_t offset = element.offset / WINDOW_SIZE * WINDOW_SIZE;
  struct gpu_window *oldest = ahead->windows;
  for (size_t i = 0; i < GPU_COUNT(ahead->windows); i++) {
    struct gpu_window *window = &ahead->windows[i];
    if (window->stamp == block->stamp && window->offset == offset) return window;
    if (window->last_hit < oldest->last_hit) oldest = window;
  }
  if (!oldest->data) oldest->data = gpu_allocate(WINDOW_SIZE, error);
  oldest->stamp = 0;
  gpu_range whole = {block, 0, block->size};
  if (!oldest->data ||
      !gpu_download(oldest->data, gpu_range_part(whole, offset, WINDOW_SIZE), error))
    return NULL;
  oldest->stamp = block->stamp;
  oldest->offset = offset;
  return oldest;
}

bool gpu_element_get(void *to, gpu_range from, gpu_error *error) {
  if (!has_windows(from.block)) return gpu_download(to, from, error);
  struct gpu_window *window = fetch_window(from, error);
  if (!window) return false;
  window->last_hit = ++from.block->context->read_ahead.hits;
  memcpy(to, window->data + (from.offset - window->offset), from.bytes);
  return true;
}

bool gpu_element_set(gpu_range to, const void *from, gpu_error *error) {
  uint64_t before = to.block->stamp;
  if (!gpu_fill(to, from, to.bytes, error)) return false;
  if (!has_windows(to.block)) return true;
  gpu_read_ahead *ahead = &to.block->context->read_ahead;
  for (size_t i = 0; i < GPU_COUNT(ahead->windows); i++) {
    struct gpu_window *window = &ahead->windows[i];
    if (window->stamp != before) continue;
    window->stamp = to.block->stamp;
    if (to.offset - window->offset < WINDOW_SIZE)
      memcpy(window->data + (to.offset - window->offset), from, to.bytes);
  }
  return true;
}

void gpu_read_ahead_free(gpu_read_ahead *ahead) {
  for (size_t i = 0; i < GPU_COUNT(ahead->windows); i++) free(ahead->windows[i].data);
}
