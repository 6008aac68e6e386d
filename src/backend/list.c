#include "backend/list.h"

#include "backend/cuda/cuda.h"
#include "backend/hip/hip.h"
#include "backend/opencl/opencl.h"

const gpu_backend *const gpu_backends[GPU_BACKEND_COUNT] = {&gpu_cuda, &gpu_hip, &gpu_opencl};
