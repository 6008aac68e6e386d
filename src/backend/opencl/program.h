/* Programs and kernels: slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_PROGRAM_H
#define GPU_OPENCL_PROGRAM_H

#include "backend/opencl/private.h"

bool gpu_opencl_compile(const gpu_device *, const gpu_source *, gpu_compiled *, gpu_error *);
bool gpu_opencl_module_load(const gpu_device *, const void *, size_t, void **, gpu_error *);
void gpu_opencl_module_unload(const gpu_device *, void *);
bool gpu_opencl_function_open(const gpu_device *, void *, const char *, gpu_function *,
                              gpu_error *);
void gpu_opencl_function_close(const gpu_device *, gpu_function *);

#endif
