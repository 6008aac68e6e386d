#include "core/queue/task.h"

#include "core/block/order.h"
#include "core/device/context.h"
#include "core/queue/command.h"

bool gpu_task_offer(const gpu_task_library *library, const gpu_task *task, gpu_block *const *blocks,
                    const char *name, bool *queued, gpu_error *error) {
  gpu_context *context = blocks[GPU_OPERAND_A]->context;
  gpu_use uses[GPU_OPERAND_COUNT];
  for (int i = 0; i < GPU_OPERAND_COUNT; i++) {
    /* A transform's source may be the script's own buffer. */
    uses[i] = (gpu_use){blocks[i], i != GPU_OPERAND_A || task->kind > GPU_TASK_RFFT ||
                                       (task->kind == GPU_TASK_RFFT && task->interleaved)};
    if (blocks[i]) gpu_block_route(blocks[i]);
  }
  if (!gpu_command_begin(context, uses, GPU_OPERAND_COUNT, error)) return false;
  gpu_context_note_kernel(context, name);
  *queued = library->queue(context->device, context->stream->handle, task, error);
  return !*queued || gpu_command_end(context, true, name, 0, error);
}
