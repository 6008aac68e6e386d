/* NVIDIA's library for Fourier transforms. */
#ifndef GPU_CUDA_CUFFT_H
#define GPU_CUDA_CUFFT_H

#include "backend/task.h"

extern const gpu_task_library gpu_cufft;

#endif
