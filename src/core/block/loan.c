#include "core/block/loan.h"

#include "core/block/block.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/stream/fence.h"
#include "core/stream/stream.h"

#include <stdlib.h>

void gpu_share_lend(gpu_block *block) {
  block->share.known = block->share.was_lent = true;
  gpu_contexts_lock();
  block->share.loans++;
  gpu_contexts_unlock();
}

/* Memory that a device may still be using is never given back. */
static void tell_owner(const gpu_block *block) {
  if (block->share.release && !block->context->abandoned) block->share.release(block->share.user);
}

void gpu_share_return(gpu_block *block) {
  if (gpu_os_forked()) return;
  gpu_contexts_lock();
  bool last = --block->share.loans == 0 && block->share.orphaned;
  gpu_contexts_unlock();
  if (!last) return;
  gpu_context *context = block->context;
  tell_owner(block);
  if (!block->share.foreign && !context->abandoned)
    context->backend->release(context->device, NULL, block->handle, NULL);
  free(block);
  gpu_context_drop(context);
}

static bool poll_uses(const gpu_block *block, gpu_error *error) {
  for (int i = 0; i < block->context->stream_count; i++) {
    gpu_stream *stream = &block->context->streams[i];
    if (!(block->users & 1u << i) || block->last_use[i] <= stream->completed) continue;
    const gpu_fence *fence = gpu_stream_fence(stream, block->last_use[i], error);
    if (!fence || !gpu_fence_poll(stream, fence, error)) return false;
  }
  return true;
}

static bool is_lent(const gpu_block *block) {
  gpu_contexts_lock();
  bool lent = block->share.loans > 0;
  gpu_contexts_unlock();
  return lent;
}

bool gpu_share_sweep(gpu_context *context, bool may_block, gpu_error *error) {
  for (gpu_block **link = &context->leaving, *block; (block = *link) != NULL;) {
    if (!poll_uses(block, error)) return false;
    if (block->share.acquired || is_lent(block) || !gpu_block_is_clear(block, NULL) ||
        !(may_block || block->share.foreign)) {
      link = &block->next_free;
      continue;
    }
    *link = block->next_free;
    tell_owner(block);
    gpu_pool_take_back(block);
  }
  return true;
}

void gpu_share_close(gpu_context *context) {
  if (gpu_os_forked()) return;
  gpu_contexts_lock();
  for (gpu_block **link = &context->blocks, *block; (block = *link) != NULL;) {
    block->share.orphaned = block->share.loans > 0;
    context->holders += block->share.orphaned;
    if (block->share.orphaned)
      *link = block->next;
    else
      link = &block->next;
  }
  gpu_contexts_unlock();
  for (const gpu_block *block = context->blocks; block; block = block->next) tell_owner(block);
}
