/* Queues and events. */
#include "backend/opencl/stream.h"

#include "backend/opencl/check.h"
#include "backend/opencl/stamp.h"

bool gpu_opencl_stream_create(const gpu_device *device, bool timed, void **stream,
                              gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  int32_t code = 0;
  *stream = own->cl.clCreateCommandQueue(own->context, own->id,
                                         timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
  return gpu_opencl_check(code, "clCreateCommandQueue", error);
}

void gpu_opencl_stream_destroy(const gpu_device *device, void *stream) {
  gpu_opencl_of(device)->cl.clReleaseCommandQueue(stream);
}

/* Once a kernel has faulted, calls on its queue may fail with this. */
static bool check_queue(int32_t code, const char *call, gpu_error *error) {
  if (code == CL_OUT_OF_RESOURCES) return gpu_opencl_check_outcome(code, error);
  return gpu_opencl_check(code, call, error);
}

bool gpu_opencl_stream_finish(const gpu_device *device, void *stream, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  int32_t code = 0;
  if (own->skips_flushed) code = own->cl.clEnqueueBarrierWithWaitList(stream, 0, NULL, NULL);
  return check_queue(code ? code : own->cl.clFinish(stream), "clFinish", error);
}

bool gpu_opencl_stream_wait(const gpu_device *device, void *stream, void *event, gpu_error *error) {
  if (gpu_opencl_is_stamp(event)) return true;
  int32_t code = gpu_opencl_of(device)->cl.clEnqueueBarrierWithWaitList(stream, 1, &event, NULL);
  return check_queue(code, "clEnqueueBarrierWithWaitList", error);
}

/* In an ordered queue a marker and a barrier mean the same. But NVIDIA's driver reports a marker
 * only once the other queues' earlier kernels have ended, and gives a barrier no time. */
bool gpu_opencl_event_record(const gpu_device *device, void *stream, bool timed, void **event,
                             gpu_error *error) {
  if (timed && !gpu_opencl_of(device)->has_timer)
    return gpu_opencl_stream_finish(device, stream, error) && gpu_opencl_stamp(event, error);
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  void *marker = NULL;
  int32_t code = timed ? cl->clEnqueueMarkerWithWaitList(stream, 0, NULL, &marker)
                       : cl->clEnqueueBarrierWithWaitList(stream, 0, NULL, &marker);
  if (!check_queue(code, timed ? "clEnqueueMarkerWithWaitList" : "clEnqueueBarrierWithWaitList",
                   error))
    return false;
  if (*event) cl->clReleaseEvent(*event);
  *event = marker;
  return check_queue(cl->clFlush(stream), "clFlush", error);
}

bool gpu_opencl_event_poll(const gpu_device *device, void *event, bool *done, gpu_error *error) {
  *done = gpu_opencl_is_stamp(event);
  if (*done) return true;
  int32_t status = 0;
  int32_t code = gpu_opencl_of(device)->cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                          sizeof status, &status, NULL);
  *done = status == CL_COMPLETE;
  return check_queue(code, "clGetEventInfo", error) && gpu_opencl_check_outcome(status, error);
}

bool gpu_opencl_event_elapsed(const gpu_device *device, void *from, void *to, double *seconds,
                              gpu_error *error) {
  if (gpu_opencl_is_stamp(to)) {
    *seconds = gpu_opencl_stamp_elapsed(from, to);
    return true;
  }
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  uint64_t start = 0, end = 0; /* nanoseconds */
  int32_t code = cl->clGetEventProfilingInfo(
      from ? from : to, from ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START, sizeof start,
      &start, NULL);
  if (code == 0)
    code = cl->clGetEventProfilingInfo(to, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  *seconds = (double)(int64_t)(end - start) / 1e9;
  if (code == CL_PROFILING_INFO_NOT_AVAILABLE)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "timing needs CL_QUEUE_PROFILING_ENABLE on the host's queue");
  return gpu_opencl_check(code, "clGetEventProfilingInfo", error);
}

void gpu_opencl_event_destroy(const gpu_device *device, void *event) {
  if (gpu_opencl_is_stamp(event))
    gpu_opencl_stamp_destroy(event);
  else
    gpu_opencl_of(device)->cl.clReleaseEvent(event);
}
