/* The library behind hipBLAS. */
#ifndef GPU_HIP_ROCBLAS_H
#define GPU_HIP_ROCBLAS_H

#include "backend/backend.h"

/* False when the rocBLAS behind this hipBLAS would end the process on this device. */
bool gpu_rocblas_serves(void *hipblas, const gpu_device *device, gpu_error *error);

#endif
