/* Keeping the uses of a block in program order across streams. An event is recorded only where one
 * stream must follow another. */
#ifndef GPU_CORE_ORDER_H
#define GPU_CORE_ORDER_H

#include "core/types.h"

/* Sends the work of this call to the main stream. */
static inline void gpu_context_detour(gpu_context *context) {
  context->stream->detoured = true;
  context->stream = context->streams;
}

/* Call for each block, before anything that depends on the stream, which it returns. The host
 * expects the work on its memory in its own stream, two of its blocks may be one memory, and any
 * kernel of a module may use its variables. */
static inline gpu_stream *gpu_block_route(const gpu_block *block) {
  gpu_context *context = block->context;
  const gpu_share *share = &block->share;
  if (block->module ||
      (share->known && (share->foreign || share->was_lent || context->streams->borrowed)))
    gpu_context_detour(context);
  return context->stream;
}

/* Whether a script may use the block now. */
bool gpu_share_permits(const gpu_block *block, bool writes, gpu_error *error);

/* The last command of stream `number` that a read, or a write, must follow; or 0. */
uint64_t gpu_block_conflict(const gpu_block *block, int number, bool writes);

/* Has the context's stream follow the other streams' uses that conflict with this one. */
bool gpu_block_order(gpu_block *block, bool writes, gpu_error *error);

/* Notes that the command just admitted reads or writes the block, and orders it. */
static inline bool gpu_block_use(gpu_block *block, bool writes, gpu_error *error) {
  gpu_context *context = block->context;
  const gpu_stream *stream = context->stream;
  unsigned own = 1u << stream->number;
  if ((block->users != own || block->share.known) && !gpu_block_order(block, writes, error))
    return false;
  block->last_use[stream->number] = stream->queued;
  block->users = writes ? own : block->users | own;
  if (writes) {
    block->writer = stream->number;
    block->last_write = stream->queued;
    block->stamp = ++context->clock;
    block->revision += !(block->marks & GPU_HELD);
  }
  return true;
}

/* Whether no other stream than `stream`, which may be NULL, is known to still need the block. */
bool gpu_block_is_clear(const gpu_block *block, const gpu_stream *stream);

#endif
