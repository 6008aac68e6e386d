#include "backend/opencl/sharing.h"

#include "backend/opencl/check.h"
#include "backend/opencl/memory.h"

#include <stdlib.h>

#define MOST_PROPERTIES 32

static bool advertises(const gpu_device *device, gpu_error *error) {
  return gpu_opencl_of(device)->has_gl ||
         gpu_fail(error, GPU_NOT_SUPPORTED,
                  "the driver of %s (%s) lacks the extension cl_khr_gl_sharing", device->id,
                  device->driver);
}

static bool accepts(const gpu_device *device, int32_t code, const char *call, gpu_error *error) {
  if (gpu_opencl_check(code, call, error)) return true;
  if (error->kind == GPU_DRIVER_ERROR)
    gpu_error_set(error, GPU_NOT_SUPPORTED,
                  "the driver of %s refuses to share with this context (%s)", device->id,
                  error->text);
  return false;
}

gpu_device *gpu_opencl_gl_adopt(const gpu_device *device, const gpu_gl_handles *gl,
                                gpu_error *error) {
  static const intptr_t displays[] = {
      [GPU_GLX] = CL_GLX_DISPLAY_KHR, [GPU_EGL] = CL_EGL_DISPLAY_KHR, [GPU_WGL] = CL_WGL_HDC_KHR};
  gpu_device *copy =
      advertises(device, error) ? gpu_device_adopt(device, sizeof(gpu_opencl_device), error) : NULL;
  if (!copy) return NULL;
  gpu_opencl_device *own = copy->native;
  intptr_t properties[] = {CL_GL_CONTEXT_KHR,
                           (intptr_t)gl->context,
                           displays[gl->system],
                           (intptr_t)gl->display,
                           CL_CONTEXT_PLATFORM,
                           (intptr_t)own->platform,
                           0};
  int32_t code = 0;
  own->context = own->cl.clCreateContext(properties, 1, &own->id, NULL, NULL, &code);
  own->made_for_gl = true;
  if (accepts(device, code, "clCreateContext", error)) return copy;
  free(copy);
  return NULL;
}

void gpu_opencl_disown(const gpu_device *device) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  if (own->made_for_gl) own->cl.clReleaseContext(own->context);
}

/* A host's own context may have been made for OpenGL too. */
static bool was_made_for(const gpu_opencl_device *own, const gpu_gl_handles *gl) {
  intptr_t properties[MOST_PROPERTIES] = {0};
  if (own->cl.clGetContextInfo(own->context, CL_CONTEXT_PROPERTIES, sizeof properties, properties,
                               NULL) != 0)
    return false;
  for (int i = 0; i < MOST_PROPERTIES && properties[i]; i += 2)
    if (properties[i] == CL_GL_CONTEXT_KHR) return properties[i + 1] == (intptr_t)gl->context;
  return false;
}

bool gpu_opencl_gl_register(const gpu_device *device, const gpu_gl_handles *gl,
                            gpu_gl_resource *resource, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  if (!advertises(device, error)) return false;
  if (!was_made_for(own, gl))
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "OpenCL shares only from a device that was opened for this context, and %s was "
                    "not; make the buffers on gpu.gl.device()",
                    device->id);
  int32_t code = 0;
  resource->handle =
      own->cl.clCreateFromGLBuffer(own->context, CL_MEM_READ_WRITE, resource->name, &code);
  return accepts(device, code, "clCreateFromGLBuffer", error);
}

void gpu_opencl_gl_unregister(const gpu_device *device, const gpu_gl_resource *resource) {
  gpu_opencl_of(device)->cl.clReleaseMemObject(resource->handle);
}

bool gpu_opencl_gl_copy(const gpu_device *device, void *stream, const gpu_gl_resource *resource,
                        gpu_memory memory, size_t bytes, bool inward, gpu_error *error) {
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  gpu_memory shared = {resource->handle, 0};
  int32_t code = cl->clEnqueueAcquireGLObjects(stream, 1, &shared.handle, 0, NULL, NULL);
  if (!gpu_opencl_check(code, "clEnqueueAcquireGLObjects", error)) return false;
  bool copied = gpu_opencl_copy(device, stream, inward ? shared : memory, inward ? memory : shared,
                                bytes, error);
  code = cl->clEnqueueReleaseGLObjects(stream, 1, &shared.handle, 0, NULL, NULL);
  return copied && gpu_opencl_check(code, "clEnqueueReleaseGLObjects", error);
}
