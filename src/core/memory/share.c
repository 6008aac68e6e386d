#include "core/memory/share.h"

#include "core/block/block.h"
#include "core/block/loan.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/stream/handle.h"
#include "core/stream/stream.h"
#include "core/wait.h"

#define ALIGNMENT 256 /* of every allocation of CUDA and HIP */

gpu_block *gpu_share_wrap(gpu_context *context, gpu_memory *memory, size_t bytes,
                          gpu_error *error) {
  if (!gpu_share_sweep(context, false, error)) return NULL;
  if (context->backend->has.addresses) {
    uintptr_t address = (uintptr_t)memory->handle + memory->offset;
    *memory = (gpu_memory){(void *)(address - address % ALIGNMENT), address % ALIGNMENT};
  } else if (memory->handle && !context->backend->holds(context->device, memory->handle,
                                                        memory->offset + bytes, error)) {
    return NULL;
  }
  gpu_block *block = gpu_pool_wrap(context, memory->handle, memory->offset + bytes, error);
  if (block) block->share.known = block->share.foreign = true;
  return block;
}

/* Counts as a use on the main stream, and so follows the others. */
static bool use_on_main(gpu_block *block, gpu_error *error) {
  gpu_context *context = block->context;
  context->stream = context->streams;
  context->stream->queued++;
  return gpu_block_use(block, !block->share.read_only, error);
}

bool gpu_share_show(gpu_block *block, gpu_error *error) {
  if (!gpu_context_may_wait(block->context, error)) return false;
  block->share.known = true;
  if (block->share.acquired) return true;
  if (block->pinned) return gpu_block_wait(block, true, error);
  return !block->context->streams->borrowed || use_on_main(block, error);
}

static bool is_main(const gpu_context *context, const void *stream) {
  return context->streams->borrowed && stream == context->streams->handle;
}

bool gpu_share_acquire(gpu_block *block, void *stream, gpu_error *error) {
  gpu_context *context = block->context;
  if (!gpu_context_may_wait(context, error)) return false;
  block->share.known = true;
  /* On its own stream, the host may have queued work on the block that we have not seen. */
  if (context->streams->borrowed && !block->share.acquired && !use_on_main(block, error))
    return false;
  for (int i = 0; i < context->stream_count; i++) {
    gpu_stream *leader = &context->streams[i];
    if (!(block->users & 1u << i) || block->last_use[i] <= leader->completed ||
        is_main(context, stream))
      continue;
    const gpu_fence *fence = gpu_stream_fence(leader, block->last_use[i], error);
    if (!fence) return false;
    if (!context->backend->stream_wait(context->device, stream, fence->event, error))
      return gpu_context_failed(context, error);
  }
  block->share.acquired++;
  return true;
}

bool gpu_share_release(gpu_block *block, void *stream, gpu_error *error) {
  gpu_context *context = block->context;
  if (!block->share.acquired)
    return gpu_fail(error, GPU_NOT_ALLOWED, "the buffer has not been acquired");
  if (!is_main(context, stream) &&
      !gpu_handle_follow(context, context->streams->handle, stream, error))
    return false;
  size_t others = block->share.acquired - 1;
  block->share.acquired = 0;
  bool ok = use_on_main(block, error);
  block->share.acquired = others;
  return ok;
}
