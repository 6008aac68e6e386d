/* Device memory and pinned host memory, cached by size. */
#ifndef GPU_CORE_POOL_H
#define GPU_CORE_POOL_H

#include "core/memory/share.h"

typedef struct gpu_module gpu_module;

/* One allocation of the driver. The record outlives the memory, so a holder that kept the
 * `generation` can always tell whether the block is still its own. */
struct gpu_block {
  gpu_context *context;
  void *handle;
  char *host;         /* the address of pinned memory, else NULL */
  gpu_module *module; /* for a module's variable, which the pool does not own */
  size_t size;
  uint64_t generation;
  size_t holders;
  uint64_t stamp; /* changes with each write */
  gpu_block *next_free, *next;
  gpu_share share;
  /* Its uses since the last write, that included. They outlast its holders, so the next one's
   * commands follow them. */
  unsigned users; /* a bit for each stream */
  int writer;
  uint64_t last_write, last_use[GPU_MAX_STREAMS];
};

typedef struct {
  gpu_block *block;
  size_t offset, bytes;
} gpu_range;

static inline gpu_memory gpu_range_memory(gpu_range range) {
  return (gpu_memory){range.block->handle, range.offset};
}

static inline gpu_range gpu_range_part(gpu_range range, size_t start, size_t most) {
  return (gpu_range){range.block, range.offset + start, gpu_smaller(range.bytes - start, most)};
}

/* Two blocks can be one memory: a host's, or a module's variable. */
bool gpu_ranges_overlap(gpu_range a, gpu_range b);

/* Eight sizes for each power of two. */
#define GPU_SIZE_CLASSES (8 * 64)

typedef struct {
  bool pinned;
  gpu_block *free[GPU_SIZE_CLASSES];
  uint64_t used, cached, peak, recorded;
  uint64_t survived; /* in use after the owner last collected its garbage */
  uint64_t slack;    /* how much may be taken before the next collection; 0 before the first */
  uint64_t reserve;  /* what may be held for a program that frees its own buffers */
} gpu_pool;

/* A block of at least `bytes` with one holder. Its contents are undefined. */
gpu_block *gpu_pool_take(gpu_context *context, gpu_pool *pool, size_t bytes, gpu_error *error);

/* A block with one holder over memory that the pool does not own. The caller says whose it is. */
gpu_block *gpu_pool_wrap(gpu_context *context, void *handle, size_t bytes, gpu_error *error);

/* One holder lets go; after the last the memory is free. Neither calls the driver. */
void gpu_block_drop(gpu_block *block);
/* The memory is free now, for all holders. */
void gpu_block_free(gpu_block *block);

/* Takes back a block that has no holder, or the record of one that the pool does not own. */
void gpu_pool_take_back(gpu_block *block);

/* Waits for queued work, then gives all cached memory back to the driver. */
bool gpu_pool_trim(gpu_context *context, gpu_error *error);

/* Whether the owner should collect its garbage before taking `bytes`. Its heap may have shrunk
 * since the slack was set; false for a heap of 0 is false for any. */
bool gpu_pool_under_pressure(const gpu_pool *pool, size_t bytes, uint64_t heap_bytes);

/* A collection costs in proportion to the owner's heap, so a big heap earns more slack. */
void gpu_pool_set_slack(gpu_context *context, gpu_pool *pool, uint64_t heap_bytes);

/* What the device could still give. */
uint64_t gpu_pool_available(gpu_context *context);

/* Counts the host memory that a recording takes against the limits. The owner takes `bytes` off
 * `pool.recorded` afterwards. */
bool gpu_pool_charge(gpu_context *context, size_t bytes, gpu_error *error);

/* Without `may_release`, the driver is not called. */
void gpu_pool_close(gpu_context *context, bool may_release);

#endif
