#include "core/queue/command.h"

#include <stdlib.h>

#define ALIGNMENT 256 /* of every allocation of CUDA and HIP */

gpu_block *gpu_share_wrap(gpu_context *context, gpu_memory *memory, size_t bytes,
                          gpu_error *error) {
  if (!gpu_share_sweep(context, false, error)) return NULL;
  if (!context->backend->holds) {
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
  if (block->host) return gpu_block_wait(block, true, error);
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
    const gpu_mark *mark = gpu_stream_mark(leader, block->last_use[i], error);
    if (!mark) return false;
    if (!context->backend->stream_wait(context->device, stream, mark->event, error))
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

bool gpu_share_permits(const gpu_block *block, bool writes, gpu_error *error) {
  if (block->share.acquired)
    return gpu_fail(error, GPU_NOT_ALLOWED, "the host has acquired a buffer, and not released it");
  return !writes || !block->share.read_only ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "the host's buffer is read-only, so nothing may write to it, and a C kernel must "
                  "take it as const");
}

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

bool gpu_share_keeps(gpu_block *block) {
  gpu_context *context = block->context;
  if (block->share.foreign || block->share.was_lent || block->share.acquired) {
    block->next_free = context->leaving;
    context->leaving = block;
    return true;
  }
  if (context->streams->borrowed) { /* the host's work on it may be there */
    block->users |= 1;
    block->last_use[0] = ++context->streams->queued;
  }
  return false;
}

static bool poll_uses(const gpu_block *block, gpu_error *error) {
  for (int i = 0; i < block->context->stream_count; i++) {
    gpu_stream *stream = &block->context->streams[i];
    if (!(block->users & 1u << i) || block->last_use[i] <= stream->completed) continue;
    const gpu_mark *mark = gpu_stream_mark(stream, block->last_use[i], error);
    if (!mark || !gpu_mark_poll(stream, mark, error)) return false;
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
