/* Sharing with OpenGL. Mapping and unmapping order a stream with the context's commands. */
#include "backend/twin/twin.h"

bool gpu_twin_gl_register(const gpu_device *device, const gpu_gl_handles *gl,
                          gpu_gl_resource *resource, gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  if (!driver->has_gl)
    return gpu_fail(error, GPU_NOT_SUPPORTED, "the driver of %s (%s) cannot share with OpenGL",
                    device->id, device->driver);
  int saved, code = 0;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  bool met = !driver->meet_gl || driver->meet_gl(device, gl, error);
  if (met)
    code = resource->target
               ? driver->register_image(&resource->handle, resource->name, resource->target, 0)
               : driver->register_buffer(&resource->handle, resource->name, 0);
  if (gpu_twin_leave(device, saved, code, "registering", error)) return met;
  if (error->kind == GPU_DRIVER_ERROR)
    gpu_error_set(error, GPU_NOT_SUPPORTED,
                  "the driver of %s refuses to share with this context (%s)", device->id,
                  error->text);
  return false;
}

void gpu_twin_gl_unregister(const gpu_device *device, const gpu_gl_resource *resource) {
  GPU_TWIN_DISPOSE(unregister, resource->handle);
}

static int copy_mapped(const gpu_twin_driver *driver, void *stream, const gpu_gl_resource *resource,
                       uintptr_t memory, size_t bytes, bool inward) {
  if (resource->target) {
    void *array = NULL;
    int code = driver->mapped_array(&array, resource->handle, 0, 0);
    return code != 0 ? code : driver->copy_array(array, &resource->format, memory, inward, stream);
  }
  uintptr_t mapped = 0;
  size_t size = 0;
  int code = driver->mapped_address(&mapped, &size, resource->handle);
  if (code != 0) return code;
  return driver->copy(inward ? mapped : memory, inward ? memory : mapped, bytes, stream);
}

bool gpu_twin_gl_copy(const gpu_device *device, void *stream, const gpu_gl_resource *resource,
                      gpu_memory memory, size_t bytes, bool inward, gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  void *handle = resource->handle;
  int saved;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  int code = driver->map(1, &handle, stream);
  if (code == 0) {
    code = copy_mapped(driver, stream, resource, gpu_twin_address(memory), bytes, inward);
    int unmapped = driver->unmap(1, &handle, stream);
    if (code == 0) code = unmapped;
  }
  return gpu_twin_leave(device, saved, code, "copying with OpenGL", error);
}
