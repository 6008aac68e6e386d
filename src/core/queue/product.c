#include "core/queue/product.h"

#include "core/block/order.h"
#include "core/device/context.h"
#include "core/queue/command.h"
#include "core/queue/recording.h"

bool gpu_product_offer(const gpu_product *product, gpu_block *result, gpu_block *a, gpu_block *b,
                       bool *queued, gpu_error *error) {
  gpu_context *context = result->context;
  if (gpu_session_recording(context->session))
    return gpu_record_product(product, result, a, b, queued, error);
  gpu_block_route(a);
  const gpu_stream *stream = gpu_block_route(b);
  if (!gpu_command_begin(context, (gpu_use[]){{a, false}, {b, false}, {result, true}}, 3, error))
    return false;
  gpu_context_note_kernel(context, "matmul");
  *queued = context->backend->matmul(context->device, stream->handle, product, error);
  return !*queued || gpu_command_end(context, true, "matmul", 0, error);
}
