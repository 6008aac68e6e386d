/* Memory, copies and fills. */
#include "backend/twin/twin.h"

#include <string.h>

bool gpu_twin_free_memory(const gpu_device *device, uint64_t *bytes) {
  int saved;
  gpu_error ignored, *error = &ignored;
  size_t available = 0, total = 0;
  if (!GPU_TWIN_CALL("", memory_info, &available, &total)) return false;
  *bytes = available;
  return true;
}

bool gpu_twin_allocate(const gpu_device *device, void *stream, size_t bytes, void **handle,
                       void **mapped, gpu_error *error) {
  (void)stream;
  int saved;
  uintptr_t memory = 0;
  if (mapped) {
    if (!GPU_TWIN_CALL("pinning memory", pinned_allocate, mapped, bytes, TWIN_HOST_PORTABLE))
      return false;
    *handle = *mapped;
  } else {
    if (!GPU_TWIN_CALL("allocating", allocate, &memory, bytes)) return false;
    *handle = (void *)memory;
  }
  return true;
}

void gpu_twin_release(const gpu_device *device, void *stream, void *handle, void *mapped) {
  (void)stream;
  if (mapped)
    GPU_TWIN_DISPOSE(pinned_release, mapped);
  else
    GPU_TWIN_DISPOSE(release, (uintptr_t)handle);
}

bool gpu_twin_upload(const gpu_device *device, void *stream, gpu_memory to, const void *from,
                     size_t bytes, gpu_error *error) {
  int saved;
  return GPU_TWIN_CALL("copying to the device", upload, gpu_twin_address(to), from, bytes, stream);
}

bool gpu_twin_download(const gpu_device *device, void *stream, void *to, gpu_memory from,
                       size_t bytes, gpu_error *error) {
  int saved;
  return GPU_TWIN_CALL("copying from the device", download, to, gpu_twin_address(from), bytes,
                       stream);
}

bool gpu_twin_copy(const gpu_device *device, void *stream, gpu_memory to, gpu_memory from,
                   size_t bytes, gpu_error *error) {
  int saved;
  return GPU_TWIN_CALL("copying", copy, gpu_twin_address(to), gpu_twin_address(from), bytes,
                       stream);
}

bool gpu_twin_copy_peer(const gpu_device *device, void *stream, gpu_memory to,
                        const gpu_device *source, gpu_memory from, size_t bytes, gpu_error *error) {
  const gpu_twin_device *twin = device->native;
  const gpu_twin_device *other = source->native;
  const gpu_twin_driver *driver = twin->driver;
  int saved, reachable = 0;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  if (other->handle != twin->handle &&
      driver->can_reach(&reachable, twin->handle, other->handle) == 0 && reachable)
    driver->reach(twin, other);
  int code =
      driver->copy_peer(twin, gpu_twin_address(to), other, gpu_twin_address(from), bytes, stream);
  return gpu_twin_leave(device, saved, code, "copying between devices", error);
}

bool gpu_twin_fill(const gpu_device *device, void *stream, gpu_memory to, const void *pattern,
                   size_t pattern_size, size_t bytes, gpu_error *error) {
  int saved;
  uintptr_t start = gpu_twin_address(to);
  union {
    unsigned char bytes[16];
    unsigned short half;
    unsigned words[4];
  } value = {0};
  memcpy(value.bytes, pattern, pattern_size);
  if (pattern_size == 1)
    return GPU_TWIN_CALL("filling", fill8, start, value.bytes[0], bytes, stream);
  if (pattern_size == 2)
    return GPU_TWIN_CALL("filling", fill16, start, value.half, bytes / 2, stream);
  if (memcmp(value.bytes, value.bytes + 4, pattern_size - 4) == 0)
    return GPU_TWIN_CALL("filling", fill32, start, value.words[0], bytes / 4, stream);

  /* Neither vendor fills with more: set one element, then keep doubling it. */
  bool ok = true;
  for (size_t n = 0; ok && n < pattern_size / 4; n++)
    ok = GPU_TWIN_CALL("filling", fill32, start + 4 * n, value.words[n], 1, stream);
  for (size_t done = pattern_size; ok && done < bytes; done *= 2)
    ok = GPU_TWIN_CALL("filling", copy, start + done, start,
                       done < bytes - done ? done : bytes - done, stream);
  return ok;
}
