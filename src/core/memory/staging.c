#include "core/memory/staging.h"

#include "core/device/context.h"
#include "core/stream/fence.h"
#include "core/stream/handle.h"
#include "core/wait.h"

#include <string.h>

#define LEAST_HALF ((size_t)128 << 10)
#define COPY_THREADS 4
#define BYTES_PER_THREAD ((size_t)2 << 20)

typedef struct {
  char *to;
  const char *from;
  size_t bytes;
} copy_part;

static void run_copy(void *argument) {
  const copy_part *part = argument;
  memcpy(part->to, part->from, part->bytes);
}

/* One thread's memcpy is several times slower than the bus. */
void gpu_staging_copy(char *to, const char *from, size_t bytes) {
  size_t count = gpu_smaller(bytes / BYTES_PER_THREAD, COPY_THREADS);
  if (count > 1) count = gpu_smaller(count, (size_t)gpu_os_processor_count());
  copy_part parts[COPY_THREADS];
  gpu_os_thread threads[COPY_THREADS];
  size_t started = 0, done = 0;
  for (; started + 1 < count; started++, done += bytes / count) {
    parts[started] = (copy_part){to + done, from + done, bytes / count};
    if (!gpu_os_thread_start(&threads[started], run_copy, &parts[started])) break;
  }
  memcpy(to + done, from + done, bytes - done);
  while (started > 0) gpu_os_thread_join(&threads[--started]);
}

bool gpu_staging_grow(gpu_stream *stream, size_t bytes, gpu_error *error) {
  gpu_staging *staging = &stream->staging;
  size_t half_size = LEAST_HALF;
  while (half_size < bytes && half_size < GPU_LARGEST_STAGE) half_size *= 2;
  if (half_size <= staging->half_size) return true;
  if (staging->address && !gpu_stream_finish(stream, error)) return false;
  void *handle = NULL, *mapped = NULL;
  gpu_context *context = stream->context;
  if (!context->backend->allocate(context->device, stream->handle, 2 * half_size, &handle, &mapped,
                                  error)) {
    if (error->kind != GPU_OUT_OF_MEMORY) return gpu_context_failed(context, error);
    return staging->address || (half_size > LEAST_HALF && gpu_staging_grow(stream, 0, error));
  }
  if (staging->address)
    context->backend->release(context->device, stream->handle, staging->handle, staging->address);
  staging->handle = handle;
  staging->address = mapped;
  staging->half_size = half_size;
  staging->position = 0;
  return true;
}

char *gpu_staging_take(gpu_stream *stream, size_t bytes, gpu_error *error) {
  gpu_staging *staging = &stream->staging;
  if (gpu_stream_is_idle(stream)) staging->position = 0;
  if (staging->position + bytes > staging->half_size) {
    if (!gpu_fence_set(stream, &staging->left[staging->half], error) ||
        !gpu_fence_wait(stream, &staging->left[!staging->half], error))
      return NULL;
    staging->half = !staging->half;
    staging->position = 0;
  }
  char *room = staging->address + (size_t)staging->half * staging->half_size + staging->position;
  staging->position += (bytes + 63) / 64 * 64;
  return room;
}

void gpu_staging_release(gpu_stream *stream) {
  const gpu_context *context = stream->context;
  gpu_staging *staging = &stream->staging;
  if (!staging->address) return;
  gpu_fence_destroy(context, &staging->left[0]);
  gpu_fence_destroy(context, &staging->left[1]);
  context->backend->release(context->device, stream->handle, staging->handle, staging->address);
  *staging = (gpu_staging){0};
}
