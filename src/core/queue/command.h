/* What surrounds each command: its number, its order among the uses of its blocks, and its timing.
 */
#ifndef GPU_CORE_COMMAND_H
#define GPU_CORE_COMMAND_H

#include "core/device/context.h"
#include "core/queue/timer.h"

typedef struct {
  gpu_block *block; /* NULL for none */
  bool writes;
} gpu_use;

/* These bracket the backend's call, whose result is `queued`. A kernel has no `bytes`. */
bool gpu_command_begin(gpu_context *context, const gpu_use *uses, size_t count, gpu_error *error);

static inline bool gpu_command_end(gpu_context *context, bool queued, const char *name,
                                   size_t bytes, gpu_error *error) {
  if (!queued) return gpu_context_failed(context, error);
  return !gpu_session_is_timed(context->session) || gpu_timer_after(context, name, bytes, error);
}

#endif
