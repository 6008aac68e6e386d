#include "core/queue/timer.h"

#include "core/device/context.h"
#include "core/ready.h"
#include "core/stream/handle.h"
#include "core/wait.h"

#include <stdlib.h>
#include <string.h>

#define BATCH 512

typedef struct gpu_timed {
  void *before, *after;
  bool own;
  int stream;
  size_t bytes;
  char name[128];
} timed;

typedef struct {
  double start, length;
} interval;

static int by_start(const void *a, const void *b) {
  double first = ((const interval *)a)->start, second = ((const interval *)b)->start;
  return (first > second) - (first < second);
}

static double union_of(interval *intervals, int count) {
  qsort(intervals, (size_t)count, sizeof *intervals, by_start);
  double total = 0, covered = intervals->start;
  for (const interval *one = intervals; one < intervals + count; one++) {
    double start = one->start > covered ? one->start : covered, end = one->start + one->length;
    if (end <= start) continue;
    total += end - start;
    covered = end;
  }
  return total;
}

static bool measure(gpu_context *context, const timed *command, interval *result,
                    gpu_error *error) {
  const gpu_backend *backend = context->backend;
  double end = 0;
  if (!gpu_event_await(context, command->after, error)) return false;
  if (!backend->event_elapsed(context->device, context->timing.origin, command->after, &end,
                              error) ||
      !backend->event_elapsed(context->device, command->own ? NULL : command->before,
                              command->after, &result->length, error))
    return gpu_context_failed(context, error);
  result->start = end - result->length;
  return true;
}

static void add_span(const gpu_context *context, const timed *command, interval when) {
  gpu_timer *timer = &context->session->timer;
  const struct {
    double start, length;
    uint64_t bytes, stream;
  } fixed = {context->timing.origin_time - timer->start + when.start, when.length, command->bytes,
             (uint64_t)command->stream};
  char *room = gpu_text_grow(&timer->spans, sizeof fixed);
  if (room) memcpy(room, &fixed, sizeof fixed);
  gpu_text_format(&timer->spans, "%s%c%s%c", context->device->id, 0, command->name, 0);
}

/* All of a batch is over before the next begins, so two batches never overlap. */
static bool read_batch(gpu_context *context, gpu_error *error) {
  gpu_timing *timing = &context->timing;
  interval intervals[BATCH];
  int count = timing->count;
  if (count == 0) return true;
  if (!gpu_event_await(context, timing->origin, error)) return false;
  for (int i = 0; i < count; i++)
    if (!measure(context, &timing->commands[i], &intervals[i], error)) return false;
  for (int i = 0; context->session->timer.tracing && i < count; i++)
    add_span(context, &timing->commands[i], intervals[i]);
  timing->busy += union_of(intervals, count);
  timing->count = 0;
  return gpu_text_check(&context->session->timer.spans, error);
}

bool gpu_timer_settle(gpu_session *session, gpu_error *error) {
  for (gpu_context *context = session->contexts; context; context = context->next) {
    if (context->stream_count == 0 ||
        (gpu_os_flag_get(&context->device->lost) && !context->timing.count))
      continue;
    if (!gpu_context_ready(context, error) || !gpu_context_finish(context, error) ||
        !read_batch(context, error))
      return false;
  }
  return true;
}

void gpu_timer_start(gpu_session *session, bool traces) {
  if (session->timer.depth++ == 0) session->timer.start = gpu_os_now();
  session->timer.tracing += traces;
  session->timer.of_finalizer += gpu_session_in_finalizer(session);
}

void gpu_timer_stop(gpu_session *session, bool traces) {
  session->timer.tracing -= traces;
  session->timer.of_finalizer -= gpu_session_in_finalizer(session);
  if (--session->timer.depth > 0) return;
  gpu_text_free(&session->timer.spans);
  session->timer = (gpu_timer){0};
  for (gpu_context *context = session->contexts; context; context = context->next)
    context->timing.count = 0;
}

static bool record(gpu_context *context, void **event, gpu_error *error) {
  return context->backend->event_record(context->device, context->stream->handle, true, event,
                                        error) ||
         gpu_context_failed(context, error);
}

bool gpu_timer_before(gpu_context *context, bool own, gpu_error *error) {
  gpu_timing *timing = &context->timing;
  gpu_timer *timer = &context->session->timer;
  if (timer->tracing && timer->count++ >= GPU_MAX_SPANS)
    return gpu_fail(error, GPU_NOT_ALLOWED, "a profile holds at most %d launches and copies",
                    GPU_MAX_SPANS);
  if (!timing->commands) timing->commands = gpu_allocate(BATCH * sizeof(timed), error);
  if (!timing->commands || (timing->count == BATCH && !read_batch(context, error)) ||
      !gpu_stream_make_timed(context->stream, error))
    return false;
  if (timing->count == 0) {
    timing->origin_time = gpu_os_now();
    if (!record(context, &timing->origin, error)) return false;
  }
  timed *command = &timing->commands[timing->count];
  command->own = own;
  return own || record(context, &command->before, error);
}

void **gpu_timer_event(gpu_context *context) {
  return &context->timing.commands[context->timing.count].after;
}

bool gpu_timer_after(gpu_context *context, const char *name, size_t bytes, gpu_error *error) {
  timed *command = &context->timing.commands[context->timing.count];
  if (!command->own && !record(context, &command->after, error)) {
    /* The command is queued, so this must not look like a failure that is worth a second try. */
    if (error->kind == GPU_OUT_OF_MEMORY) error->kind = GPU_DRIVER_ERROR;
    return false;
  }
  command->stream = context->stream->number;
  command->bytes = bytes;
  snprintf(command->name, sizeof command->name, "%s", name);
  context->timing.count++;
  return true;
}

static void destroy(const gpu_context *context, void *event) {
  if (event) context->backend->event_destroy(context->device, event);
}

void gpu_timing_close(gpu_context *context, bool release) {
  gpu_timing *timing = &context->timing;
  for (int i = 0; release && timing->commands && i < BATCH; i++) {
    destroy(context, timing->commands[i].before);
    destroy(context, timing->commands[i].after);
  }
  if (release) destroy(context, timing->origin);
  free(timing->commands);
}
