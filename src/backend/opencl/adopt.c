/* Working in a host's own context, with its queue and its memory. */
#include "backend/opencl/adopt.h"

/* Each of a driver's objects starts with the address of the driver's dispatch table. Asking only
 * the driver that made an object keeps it out of another's hands. */
static bool same_driver(const void *a, const void *b) {
  return *(void *const *)a == *(void *const *)b;
}

gpu_device *gpu_opencl_adopt(const gpu_listing *listing, const gpu_native *native,
                             gpu_error *error) {
  void *queue = native->stream;
  if (!queue) {
    gpu_error_set(error, GPU_NOT_ALLOWED, "OpenCL has no default queue; give one as 'stream'");
    return NULL;
  }
  gpu_error_set(
      error, GPU_NO_DEVICE,
      "the host's queue is on none of the devices that were found; gpu.doctor() lists them");
  for (int i = 0; i < listing->count; i++) {
    const gpu_opencl_device *listed = gpu_opencl_of(listing->devices[i]);
    if (!same_driver(queue, listed->id)) continue;
    void *id = NULL, *context = NULL;
    uint64_t properties = 0;
    const gpu_opencl_functions *cl = &listed->cl;
    int32_t code = cl->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL);
    if (code == 0)
      code = cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (code == 0)
      code = cl->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                       NULL);
    if (code != 0) {
      gpu_error_set(error, GPU_DRIVER_ERROR, "the host's queue is not valid (%d)", code);
    } else if (id != listed->id) {
      continue;
    } else if (native->context && native->context != context) {
      gpu_error_set(error, GPU_NOT_ALLOWED, "the host's queue is not of the host's context");
    } else if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
      gpu_error_set(error, GPU_NOT_SUPPORTED, "the host's queue must run its commands in order");
    } else {
      gpu_device *device = gpu_device_adopt(listing->devices[i], sizeof *listed, error);
      if (device) ((gpu_opencl_device *)device->native)->context = context;
      return device;
    }
    break;
  }
  return NULL;
}

bool gpu_opencl_holds(const gpu_device *device, void *handle, size_t bytes, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  void *context = NULL;
  size_t size = 0;
  if (!same_driver(handle, own->id) ||
      own->cl.clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof context, &context, NULL) != 0 ||
      own->cl.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL) != 0 ||
      context != own->context)
    return gpu_fail(error, GPU_NOT_ALLOWED, "the memory is not of the context of %s", device->id);
  return bytes <= size ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "the memory has %zu bytes, and its offset and shape need %zu", size, bytes);
}
