/* Launching a kernel whose arguments have been checked. */
#ifndef GPU_CORE_LAUNCH_H
#define GPU_CORE_LAUNCH_H

#include "core/device/context.h"

/* Checks the size, group and shared memory, and chooses the group where it is all zeros. Every
 * dimension of the size is above 0. The error's text completes "bad argument (...)". */
bool gpu_launch_shape(const gpu_kernel *kernel, gpu_launch *launch, gpu_error *error);

/* `blocks[i]` is the block of argument i, or NULL if that is no memory or a null pointer; the
 * argument's `memory` and `size` say which part of it. */
bool gpu_launch_queue(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                      gpu_error *error);

/* Two parts of that, for a graph: filling in the arguments that are core's, for the context's
 * stream, and noting that the kernel is about to be queued there. */
bool gpu_launch_supply(const gpu_kernel *kernel, const gpu_launch *launch, gpu_error *error);
void gpu_launch_note(gpu_kernel *kernel);

#endif
