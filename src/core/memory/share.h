/* Memory that the host can reach: its own under a block, and ours in its hands. */
#ifndef GPU_CORE_SHARE_H
#define GPU_CORE_SHARE_H

#include "core/types.h"

/* A block with one holder over the host's memory. It may start before `*memory`, so that it is
 * aligned as the pool's are; `memory` is then moved to match. */
gpu_block *gpu_share_wrap(gpu_context *context, gpu_memory *memory, size_t bytes, gpu_error *error);

/* The host learns of the block. On a borrowed stream its next work follows ours. */
bool gpu_share_show(gpu_block *block, gpu_error *error);

/* Bracket the host's use of a block on one of its own streams. They do not wait. */
bool gpu_share_acquire(gpu_block *block, void *stream, gpu_error *error);
bool gpu_share_release(gpu_block *block, void *stream, gpu_error *error);

#endif
