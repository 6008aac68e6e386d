/* The size and the group of a launch. */
#ifndef GPU_CORE_GEOMETRY_H
#define GPU_CORE_GEOMETRY_H

#include "core/types.h"

/* Checks the size, group and shared memory, and chooses the group where it is all zeros. Every
 * dimension of the size is above 0. The error's text completes "bad argument (...)". */
bool gpu_launch_shape(const gpu_kernel *kernel, gpu_launch *launch, gpu_error *error);

#endif
