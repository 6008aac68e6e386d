#include "core/stream/handle.h"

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

bool gpu_handle_follow(gpu_context *context, void *handle, void *leader, gpu_error *error) {
  const gpu_backend *backend = context->backend;
  void *event = NULL;
  bool ok = backend->event_record(context->device, leader, false, &event, error) &&
            backend->stream_wait(context->device, handle, event, error);
  if (event) backend->event_destroy(context->device, event);
  return ok || gpu_context_failed(context, error);
}

bool gpu_stream_make_timed(gpu_stream *stream, gpu_error *error) {
  gpu_context *context = stream->context;
  void *timed = NULL;
  if (stream->timed) return true;
  if (!context->backend->stream_create(context->device, true, &timed, error))
    return gpu_context_failed(context, error);
  if (!gpu_handle_follow(context, timed, stream->handle, error)) {
    context->backend->stream_destroy(context->device, timed);
    return false;
  }
  gpu_contexts_lock();
  stream->retired = stream->handle;
  stream->handle = timed;
  gpu_contexts_unlock();
  return stream->timed = true;
}
