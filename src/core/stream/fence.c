#include "core/stream/fence.h"

#include "core/device/context.h"
#include "core/stream/handle.h"
#include "core/stream/status.h"

GPU_RARE bool gpu_fence_set(gpu_stream *stream, gpu_fence *fence, gpu_error *error) {
  gpu_context *context = stream->context;
  if (stream->status.stale && !gpu_status_fetch(stream, error)) return false;
  if (fence->timed && !gpu_stream_make_timed(stream, error)) return false;
  if (!context->backend->event_record(context->device, stream->handle, fence->timed, &fence->event,
                                      error))
    return gpu_context_failed(context, error);
  /* An event has no time until it is done itself, so it counts as a command. */
  stream->queued += fence->timed;
  fence->sequence = stream->queued;
  return true;
}

static void note_reached(gpu_stream *stream, const gpu_fence *fence) {
  gpu_context *context = stream->context;
  stream->completed = fence->sequence;
  if (!gpu_stream_is_idle(stream)) return;
  for (int i = 0; i < context->stream_count; i++)
    context->streams[i].completed = gpu_larger(context->streams[i].completed, stream->awaited[i]);
}

bool gpu_fence_poll(gpu_stream *stream, const gpu_fence *fence, gpu_error *error) {
  gpu_context *context = stream->context;
  bool done = false;
  if (fence->sequence <= stream->completed) return true;
  if (!context->backend->event_poll(context->device, fence->event, &done, error))
    return gpu_context_failed(context, error);
  if (done) note_reached(stream, fence);
  return true;
}

GPU_RARE bool gpu_fence_wait(gpu_stream *stream, const gpu_fence *fence, gpu_error *error) {
  if (fence->sequence <= stream->completed) return true;
  if (!gpu_event_await(stream->context, fence->event, error)) return false;
  note_reached(stream, fence);
  return true;
}

void gpu_fence_destroy(const gpu_context *context, gpu_fence *fence) {
  if (fence->event) context->backend->event_destroy(context->device, fence->event);
  fence->event = NULL;
}
