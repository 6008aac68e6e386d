/* NVIDIA cards, through the driver API and NVRTC. */
#ifndef GPU_CUDA_H
#define GPU_CUDA_H

#include "backend/twin/twin.h"

extern const gpu_backend gpu_cuda;

#endif
