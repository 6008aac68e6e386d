/* OpenCL's error codes as ours. */
#ifndef GPU_OPENCL_CHECK_H
#define GPU_OPENCL_CHECK_H

#include "backend/opencl/private.h"

/* True for CL_SUCCESS; otherwise fills `error` about the call. */
bool gpu_opencl_check(int32_t code, const char *call, gpu_error *error);

/* The same for the outcome of queued work, where a failure is a fault. */
bool gpu_opencl_check_outcome(int32_t code, gpu_error *error);

#endif
