/* Images and samplers: the slots of gpu_backend, by the same names. */
#ifndef GPU_OPENCL_IMAGE_H
#define GPU_OPENCL_IMAGE_H

#include "backend/opencl/private.h"

bool gpu_opencl_image_create(const gpu_device *, void *, gpu_image *, gpu_error *);
void gpu_opencl_image_destroy(const gpu_device *, const gpu_image *);
bool gpu_opencl_image_copy(const gpu_device *, void *, const gpu_image *, gpu_memory, bool,
                           gpu_error *);
bool gpu_opencl_sampler_create(const gpu_device *, gpu_sampler, void **, gpu_error *);
void gpu_opencl_sampler_destroy(const gpu_device *, void *);

#endif
