/* What surrounds each command: its stream, its order among the other uses of its blocks, and its
 * timing. An event is recorded only where one stream must follow another. */
#ifndef GPU_CORE_COMMAND_H
#define GPU_CORE_COMMAND_H

#include "core/device/context.h"

typedef struct {
  gpu_block *block; /* NULL for none */
  bool writes;
} gpu_use;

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
  }
  return true;
}

/* Returns once the host itself can read, or write, the block. */
bool gpu_block_wait(gpu_block *block, bool writes, gpu_error *error);

/* Whether no other stream than `stream`, which may be NULL, is known to still need the block. */
bool gpu_block_is_clear(const gpu_block *block, const gpu_stream *stream);

/* These bracket the backend's call, whose result is `queued`. A kernel has no `bytes`. */
bool gpu_command_begin(gpu_context *context, const gpu_use *uses, size_t count, gpu_error *error);

static inline bool gpu_command_end(gpu_context *context, bool queued, const char *name,
                                   size_t bytes, gpu_error *error) {
  if (!queued) return gpu_context_failed(context, error);
  return !gpu_session_is_watched(context->session) || gpu_watch_after(context, name, bytes, error);
}

#endif
