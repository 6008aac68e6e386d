/* Listing a platform's devices, and their properties. */
#ifndef GPU_OPENCL_DEVICE_H
#define GPU_OPENCL_DEVICE_H

#include "backend/opencl/private.h"

/* Adds a platform's devices to the listing, or notes there why it has none. */
bool gpu_opencl_list_platform(const gpu_backend *backend, const gpu_opencl_functions *cl,
                              void *platform, gpu_listing *listing, gpu_error *error);

bool gpu_opencl_find_compiler(const gpu_device *, gpu_compiler *, gpu_error *);
void gpu_opencl_properties(const gpu_device *, gpu_properties *);

#endif
