#include "lua/dispatch/layout.h"

#include <stdlib.h>

bool gpu_layout_broadcast(gpu_layout *layout, const gpu_layout *other) {
  gpu_layout both = {layout->type, layout->rank > other->rank ? layout->rank : other->rank, {0}};
  for (int d = 1; d <= both.rank; d++) {
    size_t a = d <= layout->rank ? layout->shape[layout->rank - d] : 1;
    size_t b = d <= other->rank ? other->shape[other->rank - d] : 1;
    if (a != b && a != 1 && b != 1) return false;
    both.shape[both.rank - d] = a == 1 ? b : a;
  }
  *layout = both;
  return true;
}

void gpu_walk_begin(gpu_walk *walk, const gpu_layout *shape) {
  walk->rank = shape->rank;
  walk->count = 0;
  for (int d = 0; d < shape->rank; d++) walk->lengths[d] = shape->shape[shape->rank - 1 - d];
}

void gpu_walk_add(gpu_walk *walk, const gpu_buffer *buffer) {
  ptrdiff_t own[GPU_MAX_RANK], *strides = walk->strides[walk->count++];
  gpu_buffer_strides(buffer, own);
  for (int d = 0, from = buffer->layout.rank - 1; d < walk->rank; d++, from--)
    strides[d] = from >= 0 && buffer->layout.shape[from] != 1 ? own[from] : 0;
}

static bool continues(const gpu_walk *whole, int d, const gpu_walk *made, int last) {
  for (int n = 0; n < whole->count; n++)
    if ((size_t)whole->strides[n][d] != (size_t)made->strides[n][last] * made->lengths[last])
      return false;
  return true;
}

void gpu_walk_merge(gpu_walk *walk, bool reorder) {
  const gpu_walk whole = *walk;
  int order[GPU_MAX_RANK], count = 0;
  for (int d = 0; d < whole.rank; d++) {
    if (whole.lengths[d] == 1) continue;
    int place = count++;
    for (; reorder && place > 0; place--) {
      if (llabs(whole.strides[0][order[place - 1]]) <= llabs(whole.strides[0][d])) break;
      order[place] = order[place - 1];
    }
    order[place] = d;
  }
  walk->rank = 0;
  for (int i = 0; i < count; i++) {
    int d = order[i], last = walk->rank - 1;
    if (last >= 0 && continues(&whole, d, walk, last)) {
      walk->lengths[last] *= whole.lengths[d];
      continue;
    }
    for (int n = 0; n < whole.count; n++) walk->strides[n][walk->rank] = whole.strides[n][d];
    walk->lengths[walk->rank++] = whole.lengths[d];
  }
  if (count > 0) return;
  for (int n = 0; n < whole.count; n++) walk->strides[n][0] = 1;
  walk->lengths[walk->rank++] = 1;
}

bool gpu_walk_is_narrow(const gpu_walk *walk) {
  const size_t most = ((size_t)1 << 31) - ((size_t)1 << 24); /* the last group may overshoot */
  size_t count = 1;
  for (int d = 0; d < walk->rank; d++) count *= walk->lengths[d];
  for (int n = 0; n < walk->count && count <= most; n++) {
    size_t reach = 0;
    for (int d = 0; d < walk->rank; d++)
      reach += (size_t)llabs(walk->strides[n][d]) * walk->lengths[d];
    if (reach > most) return false;
  }
  return count <= most;
}
