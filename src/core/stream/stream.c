#include "core/stream/stream.h"

#include "core/device/context.h"
#include "core/stream/fence.h"
#include "core/stream/handle.h"
#include "core/stream/status.h"

#define MAX_IN_FLIGHT 4096

gpu_stream *gpu_stream_open(gpu_context *context, void *const *borrowed, gpu_error *error) {
  int number = context->stream_count;
  /* Timing may slow a launch, and a program with one stream may never ask for it. */
  bool timed = borrowed || number > 0 || context->backend->has.timed_streams;
  void *handle = borrowed ? *borrowed : NULL;
  if (!borrowed && !context->backend->stream_create(context->device, timed, &handle, error)) {
    gpu_context_failed(context, error);
    return NULL;
  }
  gpu_stream *stream = &context->streams[number];
  gpu_contexts_lock();
  *stream = (gpu_stream){context, handle, number, .borrowed = borrowed != NULL, .timed = timed};
  context->stream_count++;
  gpu_contexts_unlock();
  return stream;
}

static bool is_busy(gpu_stream *stream) {
  gpu_error ignored; /* the next wait meets it again */
  const gpu_fence *end =
      &stream->recent[(stream->oldest + GPU_RECENT_FENCES - 1) % GPU_RECENT_FENCES];
  return !gpu_fence_poll(stream, end, &ignored) || !gpu_stream_is_idle(stream);
}

gpu_stream *gpu_stream_take(gpu_context *context, gpu_error *error) {
  gpu_stream *best = NULL;
  size_t least = SIZE_MAX;
  for (int i = 1; i < context->stream_count && least > 0; i++) {
    gpu_stream *stream = &context->streams[i];
    size_t load = stream->owners + (is_busy(stream) ? SIZE_MAX / 2 : 0);
    if (load < least) best = stream, least = load;
  }
  if (least > 0 && context->stream_count < GPU_MAX_STREAMS)
    best = gpu_stream_open(context, NULL, error);
  if (best) best->owners++;
  return best;
}

bool gpu_stream_admit(gpu_stream *stream, gpu_error *error) {
  if (stream->queued - stream->throttle[1].sequence >= MAX_IN_FLIGHT / 2) {
    if (!gpu_fence_set(stream, &stream->throttle[0], error)) return false;
    gpu_fence newest = stream->throttle[0];
    stream->throttle[0] = stream->throttle[1];
    stream->throttle[1] = newest;
  }
  if (stream->throttle[0].sequence > stream->completed &&
      !gpu_fence_wait(stream, &stream->throttle[0], error))
    return false;
  stream->queued++;
  return true;
}

const gpu_fence *gpu_stream_fence(gpu_stream *stream, uint64_t sequence, gpu_error *error) {
  for (int age = 0; age < GPU_RECENT_FENCES; age++) {
    const gpu_fence *fence = &stream->recent[(stream->oldest + age) % GPU_RECENT_FENCES];
    if (fence->sequence >= sequence) return fence;
  }
  gpu_fence *fence = &stream->recent[stream->oldest];
  if (!gpu_fence_set(stream, fence, error)) return NULL;
  stream->oldest = (stream->oldest + 1) % GPU_RECENT_FENCES;
  return fence;
}

bool gpu_stream_follow(gpu_stream *stream, gpu_stream *leader, uint64_t sequence,
                       gpu_error *error) {
  gpu_context *context = stream->context;
  bool together = leader->context == context;
  if (leader == stream || sequence <= leader->completed ||
      (together && sequence <= stream->awaited[leader->number]))
    return true;
  const gpu_fence *fence = gpu_stream_fence(leader, sequence, error);
  if (!fence) return false;
  if (!context->backend->stream_wait(context->device, stream->handle, fence->event, error))
    return gpu_context_failed(context, error);
  stream->queued++; /* so that no earlier fence stands for the stream's end */
  if (together)
    stream->awaited[leader->number] = fence->sequence;
  else
    context->follows_others = leader->context->follows_others = true;
  return true;
}

void gpu_stream_close(gpu_stream *stream) {
  gpu_context *context = stream->context;
  gpu_status_close(stream);
  for (int i = 0; i < GPU_RECENT_FENCES; i++) gpu_fence_destroy(context, &stream->recent[i]);
  gpu_fence_destroy(context, &stream->throttle[0]);
  gpu_fence_destroy(context, &stream->throttle[1]);
  if (stream->retired) context->backend->stream_destroy(context->device, stream->retired);
  if (!stream->borrowed) context->backend->stream_destroy(context->device, stream->handle);
}
