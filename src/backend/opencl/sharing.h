/* Sharing buffers with OpenGL through cl_khr_gl_sharing: the slots of gpu_backend, by their names.
 */
#ifndef GPU_OPENCL_SHARING_H
#define GPU_OPENCL_SHARING_H

#include "backend/opencl/private.h"

gpu_device *gpu_opencl_gl_adopt(const gpu_device *, const gpu_gl_handles *, gpu_error *);
void gpu_opencl_disown(const gpu_device *);
bool gpu_opencl_gl_register(const gpu_device *, const gpu_gl_handles *, gpu_gl_resource *,
                            gpu_error *);
void gpu_opencl_gl_unregister(const gpu_device *, const gpu_gl_resource *);
bool gpu_opencl_gl_copy(const gpu_device *, void *, const gpu_gl_resource *, gpu_memory, size_t,
                        bool, gpu_error *);

#endif
