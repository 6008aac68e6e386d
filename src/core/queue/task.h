/* Handing a transform or a decomposition to the vendor's library, as one command. */
#ifndef GPU_CORE_TASK_H
#define GPU_CORE_TASK_H

#include "backend/task.h"
#include "core/types.h"

/* `blocks` has each operand's, or NULL. If the library declines, this still succeeds, and `error`
 * has the reason. */
bool gpu_task_offer(const gpu_task_library *library, const gpu_task *task, gpu_block *const *blocks,
                    const char *name, bool *queued, gpu_error *error);

#endif
