#include "core/device/context.h"

#include "core/device/registry.h"

#include <stdlib.h>

/* The open contexts of all sessions. */
static gpu_os_mutex mutex;
static gpu_context *open_contexts;

void gpu_contexts_lock(void) {
  gpu_os_lock(&mutex);
}

void gpu_contexts_unlock(void) {
  gpu_os_unlock(&mutex);
}

gpu_context *gpu_session_context(gpu_session *session, gpu_device *device, gpu_error *error) {
  gpu_context *context = session->contexts;
  while (context && context->device != device) context = context->next;
  if (context) return context;
  context = gpu_allocate(sizeof *context, error);
  if (!context) return NULL;
  context->session = session;
  context->device = device;
  context->backend = device->backend;
  context->pinned_pool.pinned = true;
  context->holders = 1;
  context->next = session->contexts;
  session->contexts = context;
  return context;
}

static bool drain(const gpu_context *context, double deadline) {
  bool idle = true;
  for (int i = 0; i < context->stream_count; i++)
    idle &= gpu_stream_drain(context->device, context->streams[i].handle, deadline);
  return idle;
}

/* A driver that is still working when its own clean-up starts can crash. A host may have destroyed
 * its context by now, so that one is left alone. */
static void drain_at_exit(void) {
  if (gpu_os_forked()) return;
  gpu_workers_stop();
  double deadline = gpu_os_now() + GPU_PATIENCE;
  gpu_os_lock(&mutex);
  for (gpu_context *context = open_contexts; context; context = context->next_open)
    if (!context->device->adopted) drain(context, deadline);
  gpu_os_unlock(&mutex);
}

static GPU_RARE bool open_context(gpu_context *context, void *const *borrowed, gpu_error *error) {
  if (!gpu_registry_open(context->device, error)) return gpu_context_failed(context, error);
  context->stream = gpu_stream_open(context, borrowed, error);
  if (!context->stream) return false;
  gpu_os_lock(&mutex);
  context->next_open = open_contexts;
  open_contexts = context;
  gpu_os_unlock(&mutex);
  gpu_os_at_exit(drain_at_exit);
  return true;
}

gpu_context *gpu_session_adopt(gpu_session *session, int backend, const gpu_native *native,
                               gpu_error *error) {
  gpu_device *device = gpu_registry_adopt(session, backend, native, error);
  gpu_context *context = device ? gpu_session_context(session, device, error) : NULL;
  if (!context) {
    free(device);
    return NULL;
  }
  gpu_append(device->id, sizeof device->id, "/host%d", ++session->adopted);
  context->owns_device = true;
  return open_context(context, &native->stream, error) ? context : NULL;
}

bool gpu_context_usable(gpu_context *context, gpu_error *error) {
  if (!gpu_registry_check_fork(error)) return false;
  if (gpu_os_flag_get(&context->device->lost))
    return gpu_fail(error, GPU_DEVICE_LOST,
                    "%s has faulted, and cannot be used again in this process",
                    context->device->id);
  return context->stream || open_context(context, NULL, error);
}

bool gpu_context_ready(gpu_context *context, gpu_error *error) {
  if (context->pending_due != GPU_DUE_AT_ONCE || gpu_os_forked() ||
      gpu_session_in_finalizer(context->session))
    return gpu_context_usable(context, error);
  context->pending_due = GPU_DUE_NEVER;
  *error = context->pending;
  return false;
}

GPU_RARE void gpu_context_keep(gpu_context *context, const gpu_error *error, gpu_due due) {
  context->pending = *error;
  context->pending_due = due;
}

GPU_RARE bool gpu_context_failed(gpu_context *context, gpu_error *error) {
  if (error->kind != GPU_DEVICE_FAULT) return false;
  int code = error->code;
  const char *kernels = context->kernels;
  if (kernels[0])
    gpu_error_set(error, GPU_DEVICE_FAULT, "%s: %s; kernels since the last wait: %s",
                  context->device->id, error->text, kernels);
  else
    gpu_error_set(error, GPU_DEVICE_LOST, "%s: %s, from work that was queued elsewhere",
                  context->device->id, error->text);
  error->code = code;
  gpu_os_flag_set(&context->device->lost, true);
  if (gpu_session_in_finalizer(context->session)) gpu_context_keep(context, error, GPU_DUE_AT_ONCE);
  return false;
}

/* Whether the driver can take back what the context holds. */
static bool settle(gpu_context *context, double deadline) {
  if (!context->stream || gpu_os_forked()) return false;
  gpu_os_lock(&mutex);
  gpu_context **link = &open_contexts;
  while (*link != context) link = &(*link)->next_open;
  *link = context->next_open;
  gpu_os_unlock(&mutex);
  /* Asking takes an event, which a driver that is short of memory may refuse once. */
  for (int attempt = 0; attempt < 2; attempt++)
    if (drain(context, deadline)) return true;
  return false;
}

void gpu_context_drop(gpu_context *context) {
  bool forked = gpu_os_forked(); /* the lock's owner may be gone */
  if (!forked) gpu_os_lock(&mutex);
  bool last = --context->holders == 0;
  if (!forked) gpu_os_unlock(&mutex);
  if (!last) return;
  if (context->owns_device && !context->abandoned) {
    if (context->backend->disown) context->backend->disown(context->device);
    free(context->device);
  }
  free(context);
}

static void close_context(gpu_context *context, bool idle) {
  context->abandoned = !idle;
  gpu_share_close(context);
  gpu_read_ahead_free(&context->read_ahead);
  gpu_events_close(context, idle);
  gpu_timing_close(context, idle);
  gpu_pool_close(context, idle);
  for (int i = 0; idle && i < context->stream_count; i++) gpu_stream_close(&context->streams[i]);
  gpu_graphs_sweep(context, idle);
  gpu_modules_close(context, idle);
  gpu_context_drop(context);
}

void gpu_session_close(gpu_session *session) {
  gpu_worker_close(&session->worker);
  gpu_recordings_close(session);
  gpu_text_free(&session->watch.spans);
  double deadline = gpu_os_now() + GPU_PATIENCE;
  while (session->contexts) {
    gpu_context *context = session->contexts;
    session->contexts = context->next;
    close_context(context, settle(context, deadline));
  }
}
