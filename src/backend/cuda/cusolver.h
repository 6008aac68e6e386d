/* NVIDIA's library for linear algebra. */
#ifndef GPU_CUDA_CUSOLVER_H
#define GPU_CUDA_CUSOLVER_H

#include "backend/task.h"

extern const gpu_task_library gpu_cusolver;

#endif
