/* Device memory and pinned memory, cached by size. */
#ifndef GPU_CORE_POOL_H
#define GPU_CORE_POOL_H

#include "core/types.h"

/* A block of at least `bytes` with one holder. Its contents are undefined. */
gpu_block *gpu_pool_take(gpu_context *context, gpu_pool *pool, size_t bytes, gpu_error *error);

/* The same for an image, as the backend's `image_create` takes its format. */
gpu_block *gpu_pool_take_image(gpu_context *context, const gpu_image_format *format,
                               gpu_error *error);

/* Waits for queued work, then gives all cached memory back to the driver. */
bool gpu_pool_trim(gpu_context *context, gpu_error *error);

/* Whether the owner should collect its garbage before taking `bytes`. Its heap may have shrunk
 * since the slack was set; false for a heap of 0 is false for any. */
bool gpu_pool_under_pressure(const gpu_pool *pool, size_t bytes, uint64_t heap_bytes);

/* Sets how much may be taken before the next collection, by an owner who now wants `bytes`. A
 * collection costs in proportion to the owner's heap, so a big heap earns more slack. */
void gpu_pool_set_slack(gpu_context *context, gpu_pool *pool, size_t bytes, uint64_t heap_bytes);

/* What the device could still give. */
uint64_t gpu_pool_available(gpu_context *context);

/* Counts the CPU memory that a recording takes against the limits. The owner takes `bytes` off
 * `pool.recorded` afterwards. */
bool gpu_pool_charge(gpu_context *context, size_t bytes, gpu_error *error);

#endif
