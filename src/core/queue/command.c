#include "core/queue/command.h"

#include "core/block/order.h"
#include "core/device/context.h"
#include "core/queue/timer.h"
#include "core/stream/stream.h"

bool gpu_command_begin(gpu_context *context, const gpu_use *uses, size_t count, gpu_error *error) {
  if (!gpu_stream_admit(context->stream, error)) return false;
  for (size_t i = 0; i < count; i++)
    if (uses[i].block && !gpu_block_use(uses[i].block, uses[i].writes, error)) return false;
  return !gpu_session_is_timed(context->session) || gpu_timer_before(context, false, error);
}
