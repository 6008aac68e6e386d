/* Waiting for queued work, and what follows a wait: printed text, failures, and letting go of what
 * that work needed. */
#ifndef GPU_CORE_WAIT_H
#define GPU_CORE_WAIT_H

#include "core/types.h"

/* Follows a wait or a poll: writes what kernels have printed, fails with a `kernel error` that has
 * reached the CPU, and lets go of what was kept for queued work. */
bool gpu_context_report(gpu_context *context, bool may_block, gpu_error *error);

/* Waits for all the streams, and reports. */
bool gpu_context_finish(gpu_context *context, gpu_error *error);

/* Returns once command `sequence` is complete, and reports as gpu_context_report does. */
bool gpu_stream_wait(gpu_stream *stream, uint64_t sequence, gpu_error *error);

static inline bool gpu_stream_finish(gpu_stream *stream, gpu_error *error) {
  return gpu_stream_wait(stream, stream->queued, error);
}

/* Returns once the CPU can read, or write, the block. */
bool gpu_block_wait(gpu_block *block, bool writes, gpu_error *error);

#endif
