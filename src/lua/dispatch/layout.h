/* How the buffers of one operation lie side by side. */
#ifndef GPU_LUA_DISPATCH_LAYOUT_H
#define GPU_LUA_DISPATCH_LAYOUT_H

#include "lua/buffer/buffer.h"

#define GPU_MAX_INPUTS 16
#define GPU_MAX_OPERANDS (GPU_MAX_INPUTS + 2) /* with the result, and the elements' positions */

/* One shape, and each operand's strides over it. The fastest dimension comes first. */
typedef struct {
  int rank, count;
  size_t lengths[GPU_MAX_RANK];
  ptrdiff_t strides[GPU_MAX_OPERANDS][GPU_MAX_RANK];
} gpu_walk;

/* Widens `layout` to the shape that it and `other` broadcast to, or returns false. */
bool gpu_layout_broadcast(gpu_layout *layout, const gpu_layout *other);

/* Starts a walk over the shape, with no operands. */
void gpu_walk_begin(gpu_walk *walk, const gpu_layout *shape);

/* Adds an operand that broadcasts to the shape. */
void gpu_walk_add(gpu_walk *walk, const gpu_buffer *buffer);

/* Drops the dimensions of length 1, and joins neighbours that every operand crosses in one stride,
 * so that dense operands come out flat. One dimension is always left. With `reorder`, they are
 * first sorted by the first operand's strides. */
void gpu_walk_merge(gpu_walk *walk, bool reorder);

/* Whether its count, and each operand's reach, fit in 31 bits. */
bool gpu_walk_is_narrow(const gpu_walk *walk);

#endif
