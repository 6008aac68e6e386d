/* Memory and copies: slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_MEMORY_H
#define GPU_OPENCL_MEMORY_H

#include "backend/opencl/private.h"

bool gpu_opencl_allocate(const gpu_device *, void *, size_t, void **, void **, gpu_error *);
void gpu_opencl_release(const gpu_device *, void *, void *, void *);
bool gpu_opencl_slice(const gpu_device *, gpu_memory, size_t, void **, gpu_error *);
bool gpu_opencl_upload(const gpu_device *, void *, gpu_memory, const void *, size_t, gpu_error *);
bool gpu_opencl_download(const gpu_device *, void *, void *, gpu_memory, size_t, gpu_error *);
bool gpu_opencl_copy(const gpu_device *, void *, gpu_memory, gpu_memory, size_t, gpu_error *);
bool gpu_opencl_fill(const gpu_device *, void *, gpu_memory, const void *, size_t, size_t,
                     gpu_error *);

#endif
