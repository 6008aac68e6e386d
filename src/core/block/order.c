#include "core/block/order.h"

#include "core/stream/stream.h"

bool gpu_share_permits(const gpu_block *block, bool writes, gpu_error *error) {
  if (block->share.acquired)
    return gpu_fail(error, GPU_NOT_ALLOWED, "the host has acquired a buffer, and not released it");
  return !writes || !block->share.read_only ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "the host's buffer is read-only, so nothing may write to it, and a C kernel must "
                  "take it as const");
}

uint64_t gpu_block_conflict(const gpu_block *block, int number, bool writes) {
  if (!(block->users & 1u << number)) return 0;
  return writes ? block->last_use[number] : block->writer == number ? block->last_write : 0;
}

GPU_RARE bool gpu_block_order(gpu_block *block, bool writes, gpu_error *error) {
  gpu_context *context = block->context;
  if (!gpu_share_permits(block, writes, error)) return false;
  for (int i = 0; i < context->stream_count; i++)
    if (!gpu_stream_follow(context->stream, &context->streams[i],
                           gpu_block_conflict(block, i, writes), error))
      return false;
  return true;
}

bool gpu_block_is_clear(const gpu_block *block, const gpu_stream *stream) {
  const gpu_context *context = block->context;
  for (int i = 0; i < context->stream_count; i++) {
    const gpu_stream *other = &context->streams[i];
    uint64_t passed = gpu_larger(other->completed, stream ? stream->awaited[i] : 0);
    if (other != stream && gpu_block_conflict(block, i, true) > passed) return false;
  }
  return true;
}
