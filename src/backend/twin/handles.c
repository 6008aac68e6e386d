#include "backend/twin/handles.h"

#include "backend/twin/twin.h"

#include <stdlib.h>
#include <string.h>

#define MOST_KEPT 32 /* for one device; a plan of cuFFT holds some of the card's memory */

static gpu_os_mutex mutex;
static gpu_handle *kept; /* the latest first */

static bool is_idle(const gpu_handle *handle) {
  return handle->event && gpu_twin_driver_of(handle->device)->event_query(handle->event) == 0;
}

static bool can_serve(const gpu_handle *handle, const gpu_handle *wanted) {
  return handle->device == wanted->device && handle->destroy == wanted->destroy &&
         memcmp(handle->key, wanted->key, sizeof handle->key) == 0 &&
         (handle->stream == wanted->stream || is_idle(handle));
}

static gpu_handle *unlink_at(gpu_handle **link) {
  gpu_handle *handle = link ? *link : NULL;
  if (handle) *link = handle->next;
  return handle;
}

static void dispose(gpu_handle *handle) {
  int saved;
  gpu_error ignored;
  if (gpu_twin_enter(handle->device, &saved, &ignored)) {
    handle->destroy(handle);
    gpu_twin_leave(handle->device, saved, 0, "", &ignored);
  }
  if (handle->event) gpu_twin_event_destroy(handle->device, handle->event);
  free(handle);
}

gpu_handle *gpu_handle_take(const gpu_handle *wanted) {
  gpu_os_lock(&mutex);
  gpu_handle **link = &kept;
  while (*link && !can_serve(*link, wanted)) link = &(*link)->next;
  gpu_handle *handle = unlink_at(link);
  gpu_os_unlock(&mutex);
  return handle;
}

/* Takes out the oldest of a device's idle handles, if it has too many. */
static gpu_handle *take_surplus(const gpu_device *device) {
  gpu_handle **oldest = NULL;
  int count = 0;
  gpu_os_lock(&mutex);
  for (gpu_handle **link = &kept; *link; link = &(*link)->next)
    if ((*link)->device == device && ++count > MOST_KEPT && is_idle(*link)) oldest = link;
  gpu_handle *handle = unlink_at(oldest);
  gpu_os_unlock(&mutex);
  return handle;
}

void gpu_handle_keep(gpu_handle *handle, void *stream) {
  const gpu_device *device = handle->device;
  gpu_error ignored;
  handle->stream = stream;
  if (!gpu_twin_event_record(device, stream, false, &handle->event, &ignored) && handle->event) {
    gpu_twin_event_destroy(device, handle->event);
    handle->event = NULL;
  }
  gpu_os_lock(&mutex);
  handle->next = kept;
  kept = handle;
  gpu_os_unlock(&mutex);
  while ((handle = take_surplus(device)) != NULL) dispose(handle);
}

void gpu_handles_disown(const gpu_device *device) {
  gpu_os_lock(&mutex);
  for (gpu_handle **link = &kept; *link;) {
    if ((*link)->device == device)
      dispose(unlink_at(link));
    else
      link = &(*link)->next;
  }
  gpu_os_unlock(&mutex);
}
