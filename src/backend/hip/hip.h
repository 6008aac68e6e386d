/* AMD cards, through the HIP runtime and hiprtc. */
#ifndef GPU_HIP_H
#define GPU_HIP_H

#include "backend/twin/twin.h"

extern const gpu_backend gpu_hip;

#endif
