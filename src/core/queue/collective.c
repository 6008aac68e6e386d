#include "core/queue/collective.h"

#include "core/block/order.h"
#include "core/queue/command.h"

bool gpu_collective_queue(const gpu_nccl *nccl, const gpu_collective *work, gpu_block *out,
                          gpu_block *into, gpu_error *error) {
  static const char *const names[] = {"reduce", "broadcast", "exchange"};
  gpu_context *context = (into ? into : out)->context;
  if (out) gpu_block_route(out);
  if (into) gpu_block_route(into);
  size_t bytes = work->out.count + work->into.count * gpu_type_sizes[work->type];
  return gpu_command_begin(context, (gpu_use[]){{out, false}, {into, true}}, 2, error) &&
         gpu_command_end(context, gpu_nccl_queue(nccl, context->stream->handle, work, error),
                         names[work->kind], bytes, error);
}
