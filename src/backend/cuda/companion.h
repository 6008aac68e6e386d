/* Opening cuFFT or cuSOLVER. The number in their files' names is one less than their toolkit's. */
#ifndef GPU_CUDA_COMPANION_H
#define GPU_CUDA_COMPANION_H

#include "backend/blas.h"

typedef struct {
  gpu_blas library;
  const char *stem; /* "cufft" */
} gpu_companion;

/* The `search` of such a library. */
bool gpu_companion_search(gpu_blas *library);

/* As gpu_blas_load, for the driver of a CUDA device. */
bool gpu_companion_load(gpu_companion *companion, const gpu_device *device, gpu_error *error);

/* True for a status of 0. */
bool gpu_companion_check(const gpu_companion *companion, int status, const char *doing,
                         gpu_error *error);

#endif
