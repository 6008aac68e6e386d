#include "core/device/context.h"

#include <stdlib.h>
#include <string.h>

static gpu_os_mutex mutex;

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

bool gpu_context_may_wait(const gpu_context *context, gpu_error *error) {
  return !gpu_session_recording(context->session) ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "a recording cannot read, wait or make an event; do that outside gpu.record");
}

GPU_RARE void gpu_context_note_kernel(gpu_context *context, const char *name) {
  size_t used = strlen(context->kernels);
  if (used + strlen(name) + sizeof ", , ..." <= sizeof context->kernels)
    gpu_append(context->kernels, sizeof context->kernels, "%s%s", used ? ", " : "", name);
  else if (!strstr(context->kernels, "..."))
    gpu_append(context->kernels, sizeof context->kernels, ", ...");
}
