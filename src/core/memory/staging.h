/* Room in a stream's pinned memory, for copies. */
#ifndef GPU_CORE_STAGING_H
#define GPU_CORE_STAGING_H

#include "core/types.h"

#define GPU_LARGEST_STAGE ((size_t)16 << 20)

/* Makes the halves fit `bytes`, as far as they grow. */
bool gpu_staging_grow(gpu_stream *stream, size_t bytes, gpu_error *error);

/* Room of at most `half_size` that no queued command uses. */
char *gpu_staging_take(gpu_stream *stream, size_t bytes, gpu_error *error);

/* A memcpy that keeps up with the bus. */
void gpu_staging_copy(char *to, const char *from, size_t bytes);

/* The stream is idle. */
void gpu_staging_release(gpu_stream *stream);

#endif
