#include "core/stream/fence.h"

#include "core/device/context.h"
#include "core/stream/handle.h"
#include "core/stream/status.h"

GPU_RARE bool gpu_mark_set(gpu_stream *stream, gpu_mark *mark, gpu_error *error) {
  gpu_context *context = stream->context;
  if (stream->status.stale && !gpu_status_fetch(stream, error)) return false;
  if (mark->timed && !gpu_stream_make_timed(stream, error)) return false;
  if (!context->backend->event_record(context->device, stream->handle, mark->timed, &mark->event,
                                      error))
    return gpu_context_failed(context, error);
  /* An event has no time until it is done itself, so it counts as a command. */
  stream->queued += mark->timed;
  mark->sequence = stream->queued;
  return true;
}

static void note_reached(gpu_stream *stream, const gpu_mark *mark) {
  gpu_context *context = stream->context;
  stream->completed = mark->sequence;
  if (!gpu_stream_is_idle(stream)) return;
  for (int i = 0; i < context->stream_count; i++)
    context->streams[i].completed = gpu_larger(context->streams[i].completed, stream->awaited[i]);
}

bool gpu_mark_poll(gpu_stream *stream, const gpu_mark *mark, gpu_error *error) {
  gpu_context *context = stream->context;
  bool done = false;
  if (mark->sequence <= stream->completed) return true;
  if (!context->backend->event_poll(context->device, mark->event, &done, error))
    return gpu_context_failed(context, error);
  if (done) note_reached(stream, mark);
  return true;
}

GPU_RARE bool gpu_mark_wait(gpu_stream *stream, const gpu_mark *mark, gpu_error *error) {
  if (mark->sequence <= stream->completed) return true;
  if (!gpu_event_await(stream->context, mark->event, error)) return false;
  note_reached(stream, mark);
  return true;
}

void gpu_mark_destroy(const gpu_context *context, gpu_mark *mark) {
  if (mark->event) context->backend->event_destroy(context->device, mark->event);
  mark->event = NULL;
}
