/* Blocks of memory: their records, their holders, and their way back to the pool or the driver. */
#ifndef GPU_CORE_BLOCK_H
#define GPU_CORE_BLOCK_H

#include "core/types.h"

static inline gpu_memory gpu_range_memory(gpu_range range) {
  return (gpu_memory){range.block->handle, range.offset};
}

static inline gpu_range gpu_range_part(gpu_range range, size_t start, size_t most) {
  return (gpu_range){range.block, range.offset + start, gpu_smaller(range.bytes - start, most)};
}

/* Two blocks can be one memory: a host's, or a module's variable. */
bool gpu_ranges_overlap(gpu_range a, gpu_range b);

#define GPU_GRAIN 512

/* The pool's class for a size. Sizes rise by GPU_GRAIN, then by an eighth of the power of two
 * below. */
int gpu_size_class(size_t bytes, size_t *rounded);

/* A record without memory. One that is retired keeps its generation, and is used again. */
gpu_block *gpu_block_create(gpu_context *context, gpu_error *error);
void gpu_block_retire(gpu_block *block);

/* Gives the block's memory to the driver. */
void gpu_block_release(const gpu_block *block);

/* A block with one holder over memory that the pool does not own. The caller says whose it is. */
gpu_block *gpu_pool_wrap(gpu_context *context, void *handle, size_t bytes, gpu_error *error);

/* Moves the memory of a block that is fresh from the pool to one that is GPU_UNBORN. */
void gpu_block_take_memory(gpu_block *block, gpu_block *donor);

/* One holder lets go; after the last the memory is free. Neither calls the driver. */
void gpu_block_drop(gpu_block *block);

/* The memory is free now, for all holders but the graph of a fused call. */
void gpu_block_free(gpu_block *block);

/* Takes back a block that has no holder, or the record of one that the pool does not own. */
void gpu_pool_take_back(gpu_block *block);

/* Without `may_release`, the driver is not called. */
void gpu_pool_close(gpu_context *context, bool may_release);

#endif
