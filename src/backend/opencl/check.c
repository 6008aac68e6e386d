#include "backend/opencl/check.h"

/* What NVIDIA's driver gives, outside the specification, after an illegal address. */
#define NVIDIA_FAULT (-9999)

static const char *error_name(int32_t code) {
#define NAME(name, value)                                                                          \
  case name: return #name;
  switch (code) {
    GPU_OPENCL_ERRORS(NAME)
  default: return code == NVIDIA_FAULT ? "an illegal read or write" : "an unknown error";
  }
}

bool gpu_opencl_check_outcome(int32_t code, gpu_error *error) {
  if (code >= 0) return true;
  gpu_error_set(error, GPU_DEVICE_FAULT, "%s (%d)", error_name(code), code);
  /* OpenCL has no code of its own for a watchdog. */
  if (code != NVIDIA_FAULT)
    gpu_append(error->text, sizeof error->text, ": a bad access, or a display's watchdog");
  error->code = code;
  return false;
}

bool gpu_opencl_check(int32_t code, const char *call, gpu_error *error) {
  if (code == 0) return true;
  /* Our queues stay valid until a kernel faults. */
  if (code == NVIDIA_FAULT || code == CL_INVALID_COMMAND_QUEUE)
    return gpu_opencl_check_outcome(code, error);
  bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  gpu_error_set(error, memory ? GPU_OUT_OF_MEMORY : GPU_DRIVER_ERROR, "%s gave %s (%d)", call,
                error_name(code), code);
  error->code = code;
  return false;
}
