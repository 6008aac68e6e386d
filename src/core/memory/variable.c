#include "core/memory/variable.h"

#include "core/block/block.h"
#include "core/device/context.h"
#include "core/stream/stream.h"

gpu_block *gpu_module_global(gpu_module *module, const char *symbol, gpu_error *error) {
  gpu_context *context = module->context;
  void *handle = NULL;
  size_t bytes = 0;
  if (!context->backend->global(context->device, module->handle, symbol, &handle, &bytes, error)) {
    gpu_context_failed(context, error);
    return NULL;
  }
  /* From here on the module's kernels keep to the main stream. */
  for (gpu_stream *other = context->streams; other < context->streams + context->stream_count;
       other++)
    if (!module->has_variables && !gpu_stream_follow(context->streams, other, other->queued, error))
      return NULL;
  gpu_block *block = gpu_pool_wrap(context, handle, bytes, error);
  if (!block) return NULL;
  block->module = module;
  module->holders++;
  module->has_variables = true;
  return block;
}
