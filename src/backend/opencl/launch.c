/* Launching kernels. */
#include "backend/opencl/launch.h"

#include "backend/opencl/check.h"
#include "backend/opencl/stamp.h"
#include "backend/opencl/stream.h"

#define PART_ITEMS ((size_t)1 << 31) /* along one dimension of a part of a launch, at most */

static bool set_arguments(const gpu_opencl_functions *cl, void *kernel, const gpu_launch *launch,
                          gpu_error *error) {
  for (int i = 0; i < launch->count; i++) {
    const gpu_argument *argument = &launch->arguments[i];
    size_t size = argument->size;
    const void *value = argument->kind == GPU_ARGUMENT_VALUE ? argument->value : NULL;
    if (argument->kind == GPU_ARGUMENT_MEMORY) {
      size = sizeof(void *);
      value = argument->memory.handle ? &argument->memory.handle : NULL;
    }
    int32_t code = cl->clSetKernelArg(kernel, (uint32_t)i, size, value);
    if (code != 0) return gpu_opencl_check(code, "clSetKernelArg", error);
  }
  return true;
}

static GPU_RARE bool explain(const gpu_device *device, const gpu_function *function,
                             const gpu_launch *launch, int32_t code, gpu_error *error) {
  size_t items = launch->group[0] * launch->group[1] * launch->group[2];
  gpu_opencl_check(code, "clEnqueueNDRangeKernel", error);
  if (items > function->sure_group_size &&
      (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_WORK_GROUP_SIZE))
    gpu_error_set(error, GPU_NOT_SUPPORTED,
                  "%s has too few registers for a group of %zu items of this kernel; one of %zu "
                  "fits (%s)",
                  device->id, items, function->sure_group_size, error->text);
  return false;
}

/* Each part has its place as a global offset. The last one gives the event. */
static GPU_RARE bool enqueue_parts(const gpu_device *device, void *stream,
                                   const gpu_function *function, const gpu_launch *launch,
                                   void **event, gpu_error *error) {
  if (!function->divisible)
    return gpu_fail(
        error, GPU_NOT_SUPPORTED,
        "on %s, a kernel that asks for its launch's size or its group's number has at "
        "most 4294967295 items in a dimension; use more dimensions, or several launches",
        device->id);
  size_t first[3] = {0, 0, 0}, count[3];
  for (int next = 0; next < 3;) {
    bool last = true;
    for (int d = 0; d < 3; d++) {
      size_t group = launch->group[0] ? launch->group[d] : 1;
      count[d] = gpu_smaller(launch->size[d] - first[d], PART_ITEMS / group * group);
      last &= first[d] + count[d] == launch->size[d];
    }
    int32_t code = gpu_opencl_of(device)->cl.clEnqueueNDRangeKernel(
        stream, function->handle, (uint32_t)launch->dimensions, first, count,
        launch->group[0] ? launch->group : NULL, 0, NULL, last ? event : NULL);
    if (code != 0) return explain(device, function, launch, code, error);
    for (next = 0; next < 3 && (first[next] += count[next]) == launch->size[next]; next++)
      first[next] = 0;
  }
  return true;
}

static bool enqueue(const gpu_device *device, void *stream, const gpu_function *function,
                    const gpu_launch *launch, void **event, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  if (!set_arguments(&own->cl, function->handle, launch, error)) return false;
  if (own->narrow_range && (uint64_t)(launch->size[0] | launch->size[1] | launch->size[2]) >> 32)
    return enqueue_parts(device, stream, function, launch, event, error);
  int32_t code = own->cl.clEnqueueNDRangeKernel(
      stream, function->handle, (uint32_t)launch->dimensions, NULL, launch->size,
      launch->group[0] ? launch->group : NULL, 0, NULL, event);
  return code == 0 || explain(device, function, launch, code, error);
}

bool gpu_opencl_launch(const gpu_device *device, void *stream, const gpu_function *function,
                       const gpu_launch *launch, gpu_error *error) {
  return enqueue(device, stream, function, launch, NULL, error);
}

bool gpu_opencl_launch_timed(const gpu_device *device, void *stream, const gpu_function *function,
                             const gpu_launch *launch, void **event, gpu_error *error) {
  if (!gpu_opencl_of(device)->has_timer)
    return gpu_opencl_stream_finish(device, stream, error) && gpu_opencl_stamp(event, error) &&
           enqueue(device, stream, function, launch, NULL, error) &&
           gpu_opencl_stream_finish(device, stream, error) && gpu_opencl_stamp(event, error);
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  void *own = NULL;
  if (!enqueue(device, stream, function, launch, &own, error)) return false;
  if (*event) cl->clReleaseEvent(*event);
  *event = own;
  return gpu_opencl_check(cl->clFlush(stream), "clFlush", error);
}
