/* A stream's pinned memory for copies, in two halves: the host fills one while the device works on
 * the other. */
#ifndef GPU_CORE_STAGING_H
#define GPU_CORE_STAGING_H

#include "core/stream/fence.h"

#define GPU_LARGEST_STAGE ((size_t)16 << 20)

typedef struct {
  void *handle;
  char *host;
  size_t half_size, position;
  int half;
  gpu_mark left[2]; /* when each half was last left */
} gpu_staging;

/* Makes the halves fit `bytes`, as far as they grow. */
bool gpu_staging_grow(gpu_stream *stream, size_t bytes, gpu_error *error);

/* Room of at most `half_size` that no queued command uses. */
char *gpu_staging_take(gpu_stream *stream, size_t bytes, gpu_error *error);

/* A memcpy that keeps up with the bus. */
void gpu_staging_copy(char *to, const char *from, size_t bytes);

/* The stream is idle. */
void gpu_staging_release(gpu_stream *stream);

#endif
