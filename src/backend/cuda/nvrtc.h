/* NVIDIA's compiler. */
#ifndef GPU_CUDA_NVRTC_H
#define GPU_CUDA_NVRTC_H

#include "backend/twin/twin.h"

/* The first NVRTC that can compile for `architecture` (90 for sm_90) and is no newer than the
 * driver's major version. It stays loaded. Any thread may call. */
const gpu_twin_compiler *gpu_nvrtc_find(int architecture, int driver_major, gpu_error *error);

#endif
