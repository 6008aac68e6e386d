/* The slots `matmul` and `find_blas`, through CLBlast. */
#ifndef GPU_OPENCL_CLBLAST_H
#define GPU_OPENCL_CLBLAST_H

#include "backend/opencl/private.h"

bool gpu_opencl_matmul(const gpu_device *, void *, const gpu_product *, gpu_error *);

bool gpu_opencl_find_blas(const gpu_device *, char[GPU_PATH_SIZE], gpu_error *);

#endif
