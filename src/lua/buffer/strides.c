/* Where a buffer's elements lie. */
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
