/* The host's queues and memory: slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_ADOPT_H
#define GPU_OPENCL_ADOPT_H

#include "backend/opencl/private.h"

gpu_device *gpu_opencl_adopt(const gpu_listing *, const gpu_native *, gpu_error *);
bool gpu_opencl_holds(const gpu_device *, void *, size_t, gpu_error *);

#endif
