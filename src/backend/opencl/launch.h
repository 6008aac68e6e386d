/* Launches: slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_LAUNCH_H
#define GPU_OPENCL_LAUNCH_H

#include "backend/opencl/private.h"

bool gpu_opencl_launch(const gpu_device *, void *, const gpu_function *, const gpu_launch *,
                       gpu_error *);
bool gpu_opencl_launch_timed(const gpu_device *, void *, const gpu_function *, const gpu_launch *,
                             void **, gpu_error *);

#endif
