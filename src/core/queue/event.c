#include "core/queue/event.h"

#include "core/device/context.h"
#include "core/stream/fence.h"
#include "core/stream/handle.h"
#include "core/stream/stream.h"
#include "core/wait.h"

#include <stdlib.h>

gpu_event *gpu_event_create(gpu_stream *stream, gpu_error *error) {
  gpu_context *context = stream->context;
  gpu_stream *main_stream = context->streams;
  if (!gpu_context_may_wait(context, error)) return NULL;
  if (stream->detoured && !gpu_stream_follow(stream, main_stream, main_stream->queued, error))
    return NULL;
  stream->detoured = false;
  if (!context->spare_events) {
    gpu_event *made = gpu_allocate(sizeof *made, error);
    if (!made) return NULL;
    made->fence.timed = true;
    made->next = context->events;
    context->events = context->spare_events = made;
  }
  gpu_event *event = context->spare_events;
  if (!gpu_fence_set(stream, &event->fence, error)) return NULL;
  context->spare_events = event->next_free;
  event->stream = stream;
  return event;
}

void gpu_event_drop(gpu_event *event) {
  gpu_context *context = event->stream->context;
  event->next_free = context->spare_events;
  context->spare_events = event;
}

bool gpu_event_poll(const gpu_event *event, bool *done, gpu_error *error) {
  gpu_stream *stream = event->stream;
  if (!gpu_context_may_wait(stream->context, error) ||
      !gpu_fence_poll(stream, &event->fence, error))
    return false;
  *done = event->fence.sequence <= stream->completed;
  return gpu_context_report(stream->context, false, error);
}

bool gpu_event_wait(const gpu_event *event, gpu_error *error) {
  gpu_stream *stream = event->stream;
  return gpu_context_may_wait(stream->context, error) &&
         gpu_fence_wait(stream, &event->fence, error) &&
         gpu_context_report(stream->context, true, error);
}

bool gpu_event_since(const gpu_event *event, const gpu_event *earlier, double *seconds,
                     gpu_error *error) {
  gpu_context *context = event->stream->context;
  /* A stream can be known to have passed an event before the driver has that event's time. */
  return gpu_event_wait(earlier, error) && gpu_event_wait(event, error) &&
         gpu_event_await(context, earlier->fence.event, error) &&
         gpu_event_await(context, event->fence.event, error) &&
         (context->backend->event_elapsed(context->device, earlier->fence.event, event->fence.event,
                                          seconds, error) ||
          gpu_context_failed(context, error));
}

void gpu_events_close(gpu_context *context, bool release) {
  while (context->events) {
    gpu_event *event = context->events;
    context->events = event->next;
    if (release) gpu_fence_destroy(context, &event->fence);
    free(event);
  }
}
