#include "core/device/context.h"

/* A wait polls, so that Ctrl-C can break it off. At first it spins: long on a GPU, briefly where
 * the kernel needs this core. Then it sleeps for a fraction of the time that has passed. */
static void pause_after(const gpu_device *device, double waited) {
  bool on_cpu = device->type == GPU_TYPE_CPU;
  if (waited < (on_cpu ? 100e-6 : 10e-3)) {
    if (on_cpu || waited > 1e-3) gpu_os_sleep(0);
    return;
  }
  double seconds = waited / (on_cpu ? 32 : 128);
  gpu_os_sleep(seconds < 5e-3 ? seconds : 5e-3);
}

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

bool gpu_event_await(gpu_context *context, void *event, gpu_error *error) {
  gpu_session *session = context->session;
  double start = gpu_os_now();
  for (bool first = true, done = false;; first = false) {
    if (session->interrupted(session, first))
      return gpu_fail(error, GPU_INTERRUPTED, "the work stays queued");
    if (!context->backend->event_poll(context->device, event, &done, error))
      return gpu_context_failed(context, error);
    if (done) return true;
    pause_after(context->device, gpu_os_now() - start);
  }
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

bool gpu_stream_drain(gpu_device *device, void *handle, double deadline) {
  const gpu_backend *backend = device->backend;
  if (gpu_os_flag_get(&device->lost) || gpu_os_flag_get(&device->stuck)) return false;
  gpu_error ignored;
  void *event = NULL;
  bool done = false, sound = backend->event_record(device, handle, false, &event, &ignored);
  double start = gpu_os_now();
  while (sound && (sound = backend->event_poll(device, event, &done, &ignored)) && !done) {
    if (gpu_os_now() > deadline) {
      gpu_os_flag_set(&device->stuck, true);
      return false;
    }
    pause_after(device, gpu_os_now() - start);
  }
  if (event) backend->event_destroy(device, event);
  return sound && backend->stream_finish(device, handle, &ignored);
}
