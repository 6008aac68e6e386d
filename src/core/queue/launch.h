/* Launching a kernel whose arguments have been checked. */
#ifndef GPU_CORE_LAUNCH_H
#define GPU_CORE_LAUNCH_H

#include "core/queue/geometry.h"
#include "core/types.h"

/* `blocks[i]` is the block of argument i, or NULL if that is no memory or a null pointer; the
 * argument's `memory` and `size` say which part of it. */
bool gpu_launch_queue(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                      gpu_error *error);

/* Two parts of that, for a graph: filling in the arguments that are core's, for the context's
 * stream, and noting that the kernel is about to be queued there. */
bool gpu_launch_supply(const gpu_kernel *kernel, const gpu_launch *launch, gpu_error *error);
void gpu_launch_note(gpu_kernel *kernel);

#endif
