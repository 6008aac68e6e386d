#include "core/device/registry.h"

#include "backend/dependencies.h"
#include "core/device/verdict.h"

#include <stdlib.h>
#include <string.h>

static gpu_os_mutex mutex;
static gpu_loaded backends[GPU_BACKEND_COUNT];
static bool loaded[GPU_BACKEND_COUNT], settled;

bool gpu_registry_check_fork(gpu_error *error) {
  return !gpu_os_forked() ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "this process was forked after a driver was opened; fork before the first use "
                  "of a device");
}

static bool load(const gpu_session *session, const gpu_backend *backend, gpu_loaded *result,
                 gpu_error *error) {
  if (!settled) settled = gpu_dependencies_settle(error);
  if (!settled) return false;
  gpu_os_host_save();
  bool available = backend->load_drivers && session->probe_seconds > 0
                       ? gpu_verdict_load(session, &result->listing, &result->failure)
                       : backend->load(&result->listing, &result->failure);
  gpu_os_host_restore();
  if (available) {
    gpu_os_watch_forks();
    return true;
  }
  while (result->listing.count > 0) free(result->listing.devices[--result->listing.count]);
  if (result->failure.kind != GPU_OUT_OF_MEMORY || result->failure.code != 0) return true;
  *error = result->failure; /* the CPU's memory, so a later try may work */
  memset(result, 0, sizeof *result);
  return false;
}

const gpu_loaded *gpu_registry_load(const gpu_session *session, int index, gpu_error *error) {
  if (!gpu_registry_check_fork(error)) return NULL;
  gpu_os_lock(&mutex);
  if (!loaded[index]) loaded[index] = load(session, gpu_backends[index], &backends[index], error);
  bool ok = loaded[index];
  gpu_os_unlock(&mutex);
  return ok ? &backends[index] : NULL;
}

bool gpu_registry_open(gpu_device *device, gpu_error *error) {
  gpu_os_lock(&mutex);
  if (!device->opened) {
    gpu_os_host_save();
    device->opened = device->backend->open(device, error);
    gpu_os_host_restore();
  }
  bool ok = device->opened;
  gpu_os_unlock(&mutex);
  return ok;
}

gpu_device *gpu_registry_adopt(const gpu_session *session, int index, const gpu_native *native,
                               gpu_error *error) {
  const gpu_loaded *found = gpu_registry_load(session, index, error);
  if (!found) return NULL;
  if (found->listing.count == 0) {
    gpu_error_set(error, GPU_NO_DEVICE, "%s: %s; gpu.doctor() says more", gpu_backends[index]->name,
                  found->failure.text);
    return NULL;
  }
  gpu_os_lock(&mutex);
  gpu_device *device = gpu_backends[index]->adopt(&found->listing, native, error);
  gpu_os_unlock(&mutex);
  return device;
}
