/* A point in a stream that can be waited for on its own. */
#ifndef GPU_CORE_FENCE_H
#define GPU_CORE_FENCE_H

#include "core/types.h"

/* Moves the fence to the end of the stream. */
bool gpu_fence_set(gpu_stream *stream, gpu_fence *fence, gpu_error *error);

/* These raise the stream's `completed`. A wait can fail with GPU_INTERRUPTED. */
bool gpu_fence_poll(gpu_stream *stream, const gpu_fence *fence, gpu_error *error);
bool gpu_fence_wait(gpu_stream *stream, const gpu_fence *fence, gpu_error *error);

void gpu_fence_destroy(const gpu_context *context, gpu_fence *fence);

#endif
