/* NVIDIA's matrix library. */
#ifndef GPU_CUDA_CUBLAS_H
#define GPU_CUDA_CUBLAS_H

#include "backend/blas.h"
#include "backend/twin/twin.h"

/* The newest cuBLAS that the driver can run, as gpu_blas_load gives it. */
const gpu_twin_blas *gpu_cublas_find(gpu_blas_driver driver, gpu_error *error);

#endif
