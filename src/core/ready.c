#include "core/ready.h"

#include "core/device/context.h"
#include "core/device/registry.h"
#include "core/program/worker.h"
#include "core/stream/handle.h"
#include "core/stream/stream.h"

#include <stdlib.h>

static gpu_context *open_contexts; /* of all sessions, under the contexts' lock */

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
  gpu_contexts_lock();
  for (gpu_context *context = open_contexts; context; context = context->next_open)
    if (!context->device->adopted) drain(context, deadline);
  gpu_contexts_unlock();
}

static GPU_RARE bool open_context(gpu_context *context, void *const *borrowed, gpu_error *error) {
  if (!gpu_registry_open(context->device, error)) return gpu_context_failed(context, error);
  context->stream = gpu_stream_open(context, borrowed, error);
  if (!context->stream) return false;
  gpu_contexts_lock();
  context->next_open = open_contexts;
  open_contexts = context;
  gpu_contexts_unlock();
  gpu_os_at_exit(drain_at_exit);
  return true;
}

gpu_context *gpu_session_own(gpu_session *session, gpu_device *device, const char *kind,
                             void *const *borrowed, gpu_error *error) {
  gpu_context *context = gpu_session_context(session, device, error);
  if (!context) {
    if (device->backend->disown) device->backend->disown(device);
    free(device);
    return NULL;
  }
  gpu_append(device->id, sizeof device->id, "/%s%d", kind, ++session->adopted);
  context->owns_device = true;
  return open_context(context, borrowed, error) ? context : NULL;
}

gpu_context *gpu_session_adopt(gpu_session *session, int backend, const gpu_native *native,
                               gpu_error *error) {
  gpu_device *device = gpu_registry_adopt(session, backend, native, error);
  return device ? gpu_session_own(session, device, "host", &native->stream, error) : NULL;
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

bool gpu_context_retire(gpu_context *context, double deadline) {
  if (!context->stream || gpu_os_forked()) return false;
  gpu_contexts_lock();
  gpu_context **link = &open_contexts;
  while (*link != context) link = &(*link)->next_open;
  *link = context->next_open;
  gpu_contexts_unlock();
  /* Asking takes an event, which a driver that is short of memory may refuse once. */
  for (int attempt = 0; attempt < 2; attempt++)
    if (drain(context, deadline)) return true;
  return false;
}
