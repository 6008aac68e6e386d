/* AMD's matrix library. */
#ifndef GPU_HIP_HIPBLAS_H
#define GPU_HIP_HIPBLAS_H

#include "backend/blas.h"
#include "backend/twin/twin.h"

/* The runtime's hipBLAS, as gpu_blas_load gives it. */
const gpu_twin_blas *gpu_hipblas_find(gpu_blas_driver driver, gpu_error *error);

#endif
