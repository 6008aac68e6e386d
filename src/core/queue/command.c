#include "core/queue/command.h"

/* The last command of a stream that a read, or a write, must follow; or 0. */
static uint64_t conflict(const gpu_block *block, int number, bool writes) {
  if (!(block->users & 1u << number)) return 0;
  return writes ? block->last_use[number] : block->writer == number ? block->last_write : 0;
}

GPU_RARE bool gpu_block_order(gpu_block *block, bool writes, gpu_error *error) {
  gpu_context *context = block->context;
  if (!gpu_share_permits(block, writes, error)) return false;
  for (int i = 0; i < context->stream_count; i++)
    if (!gpu_stream_follow(context->stream, &context->streams[i], conflict(block, i, writes),
                           error))
      return false;
  return true;
}

bool gpu_block_wait(gpu_block *block, bool writes, gpu_error *error) {
  gpu_context *context = block->context;
  if (!gpu_share_permits(block, writes, error)) return false;
  for (int i = 0; i < context->stream_count; i++)
    if (!gpu_stream_wait(&context->streams[i], conflict(block, i, writes), error)) return false;
  return true;
}

bool gpu_block_is_clear(const gpu_block *block, const gpu_stream *stream) {
  const gpu_context *context = block->context;
  for (int i = 0; i < context->stream_count; i++) {
    const gpu_stream *other = &context->streams[i];
    uint64_t passed = gpu_larger(other->completed, stream ? stream->awaited[i] : 0);
    if (other != stream && conflict(block, i, true) > passed) return false;
  }
  return true;
}

bool gpu_command_begin(gpu_context *context, const gpu_use *uses, size_t count, gpu_error *error) {
  if (!gpu_stream_admit(context->stream, error)) return false;
  for (size_t i = 0; i < count; i++)
    if (uses[i].block && !gpu_block_use(uses[i].block, uses[i].writes, error)) return false;
  return !gpu_session_is_watched(context->session) || gpu_watch_before(context, false, error);
}
