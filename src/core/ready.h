/* Opening a context at its first use, and draining it at its close or the process's exit. */
#ifndef GPU_CORE_READY_H
#define GPU_CORE_READY_H

#include "core/types.h"

/* A new context, ready, for an adopted device, which it takes over even if it fails. `kind` goes
 * into the device's id. With `borrowed`, that is its main stream. */
gpu_context *gpu_session_own(gpu_session *session, gpu_device *device, const char *kind,
                             void *const *borrowed, gpu_error *error);

/* A new context, ready, whose main stream is the host's. */
gpu_context *gpu_session_adopt(gpu_session *session, int backend, const gpu_native *native,
                               gpu_error *error);

/* Opens the device the first time. Fails in a forked child, on a lost device and with a pending
 * error. Core's other functions take a context that is ready. */
bool gpu_context_ready(gpu_context *context, gpu_error *error);

/* The same, but a pending error stays pending. */
bool gpu_context_usable(gpu_context *context, gpu_error *error);

/* Waits until `deadline` for its work. True if the driver can take back what the context holds. */
bool gpu_context_retire(gpu_context *context, double deadline);

#endif
