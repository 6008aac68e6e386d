/* What belongs to the process: loaded backends and opened devices. Any thread may call. */
#ifndef GPU_CORE_REGISTRY_H
#define GPU_CORE_REGISTRY_H

#include "backend/list.h"
#include "core/types.h"

typedef struct {
  gpu_listing listing; /* has no device when the backend is not available */
  gpu_error failure;   /* why it has none */
} gpu_loaded;

/* Loads gpu_backends[index] the first time, with the session's probe and cache; the result never
 * changes. NULL only when memory ran out or the process has forked. */
const gpu_loaded *gpu_registry_load(const gpu_session *session, int index, gpu_error *error);

/* Makes the vendor's context the first time. */
bool gpu_registry_open(gpu_device *device, gpu_error *error);

/* A device of gpu_backends[index] over the host's context. The caller frees it. */
gpu_device *gpu_registry_adopt(const gpu_session *session, int index, const gpu_native *native,
                               gpu_error *error);

/* Drivers' threads and contexts do not survive a fork. */
bool gpu_registry_check_fork(gpu_error *error);

#endif
