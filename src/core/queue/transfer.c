#include "core/queue/transfer.h"

#include "core/block/block.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/memory/pool.h"
#include "core/memory/staging.h"
#include "core/queue/command.h"
#include "core/queue/recording.h"
#include "core/stream/stream.h"
#include "core/wait.h"

#include <stdlib.h>
#include <string.h>

/* `pinned` is the block of the CPU's side, or NULL for staging memory. */
static bool queue_upload(gpu_range to, const char *from, gpu_block *pinned, gpu_error *error) {
  gpu_context *context = to.block->context;
  return gpu_command_begin(context, (gpu_use[]){{to.block, true}, {pinned, false}}, 2, error) &&
         gpu_command_end(context,
                         context->backend->upload(context->device, context->stream->handle,
                                                  gpu_range_memory(to), from, to.bytes, error),
                         "upload", to.bytes, error);
}

static bool queue_download(char *to, gpu_block *pinned, gpu_range from, gpu_error *error) {
  gpu_context *context = from.block->context;
  return gpu_command_begin(context, (gpu_use[]){{pinned, true}, {from.block, false}}, 2, error) &&
         gpu_command_end(context,
                         context->backend->download(context->device, context->stream->handle, to,
                                                    gpu_range_memory(from), from.bytes, error),
                         "download", from.bytes, error);
}

/* The address of pinned memory, once no queued command is in the way. */
static char *settled(gpu_range range, bool writes, gpu_error *error) {
  return gpu_block_wait(range.block, writes, error) ? range.block->pinned + range.offset : NULL;
}

bool gpu_upload(gpu_range to, const void *from, gpu_error *error) {
  gpu_context *context = to.block->context;
  if (to.bytes == 0) return true;
  if (to.block->pinned) {
    char *address = settled(to, true, error);
    if (address) memmove(address, from, to.bytes);
    return address != NULL;
  }
  if (gpu_session_recording(context->session)) return gpu_record_upload(to, from, error);
  gpu_stream *stream = gpu_block_route(to.block);
  if (!gpu_staging_grow(stream, to.bytes, error)) return false;
  for (size_t done = 0; done < to.bytes; done += stream->staging.half_size) {
    gpu_range part = gpu_range_part(to, done, stream->staging.half_size);
    char *room = gpu_staging_take(stream, part.bytes, error);
    if (!room) return false;
    gpu_staging_copy(room, (const char *)from + done, part.bytes);
    if (!queue_upload(part, room, NULL, error)) return false;
  }
  return true;
}

bool gpu_download(void *to, gpu_range from, gpu_error *error) {
  if (!gpu_context_may_wait(from.block->context, error)) return false;
  if (from.bytes == 0) return true;
  if (from.block->pinned) {
    char *address = settled(from, false, error);
    if (address) memcpy(to, address, from.bytes);
    return address != NULL;
  }
  gpu_stream *stream = gpu_block_route(from.block);
  if (!gpu_staging_grow(stream, from.bytes, error)) return false;
  for (size_t done = 0; done < from.bytes; done += stream->staging.half_size) {
    gpu_range part = gpu_range_part(from, done, stream->staging.half_size);
    char *room = gpu_staging_take(stream, part.bytes, error);
    if (!room || !queue_download(room, NULL, part, error) || !gpu_stream_finish(stream, error))
      return false;
    gpu_staging_copy((char *)to + done, room, part.bytes);
  }
  return true;
}

static bool copy_through_cpu(gpu_range to, gpu_range from, gpu_error *error) {
  char *room = gpu_allocate(gpu_smaller(to.bytes, GPU_LARGEST_STAGE), error);
  bool ok = room != NULL;
  for (size_t done = 0; ok && done < to.bytes; done += GPU_LARGEST_STAGE)
    ok = gpu_download(room, gpu_range_part(from, done, GPU_LARGEST_STAGE), error) &&
         gpu_upload(gpu_range_part(to, done, GPU_LARGEST_STAGE), room, error);
  free(room);
  return ok;
}

/* The target's stream copies. The source's stream stands in for it there: the copy follows that
 * stream's read of the block, and the read ends by following the copy. */
static bool copy_from_peer(gpu_range to, gpu_range from, gpu_error *error) {
  gpu_context *context = to.block->context;
  gpu_stream *target = gpu_block_route(to.block), *source = gpu_block_route(from.block);
  return gpu_stream_admit(source, error) && gpu_block_use(from.block, false, error) &&
         gpu_stream_follow(target, source, source->queued, error) &&
         gpu_command_begin(context, &(gpu_use){to.block, true}, 1, error) &&
         gpu_command_end(context,
                         context->backend->copy_peer(context->device, target->handle,
                                                     gpu_range_memory(to), source->context->device,
                                                     gpu_range_memory(from), to.bytes, error),
                         "copy", to.bytes, error) &&
         gpu_stream_follow(source, target, target->queued, error) &&
         gpu_block_use(from.block, false, error);
}

static bool copy_between_devices(gpu_range to, gpu_range from, gpu_error *error) {
  const gpu_context *context = to.block->context;
  if (context->backend->copy_peer && context->backend == from.block->context->backend &&
      !gpu_ranges_overlap(to, from))
    return copy_from_peer(to, from, error);
  return copy_through_cpu(to, from, error);
}

static bool copy_through_scratch(gpu_range to, gpu_range from, gpu_error *error) {
  gpu_context *context = to.block->context;
  gpu_range scratch = {gpu_pool_take(context, &context->pool, to.bytes, error), 0, to.bytes};
  if (!scratch.block) return false;
  bool ok = gpu_copy(scratch, from, error) && gpu_copy(to, scratch, error);
  gpu_block_drop(scratch.block);
  return ok;
}

static GPU_RARE bool copy_image(gpu_range to, gpu_range from, gpu_error *error) {
  gpu_context *context = to.block->context;
  bool inward = to.block->image != NULL;
  return gpu_command_begin(context, (gpu_use[]){{to.block, true}, {from.block, false}}, 2, error) &&
         gpu_command_end(context,
                         context->backend->image_copy(context->device, context->stream->handle,
                                                      (inward ? to : from).block->image,
                                                      gpu_range_memory(inward ? from : to), inward,
                                                      error),
                         "copy", to.bytes, error);
}

/* The CPU copies, since one side is pinned and the other is not of its device. */
static bool copy_on_cpu(gpu_range to, gpu_range from, gpu_error *error) {
  char *address = from.block->pinned ? settled(from, false, error) : settled(to, true, error);
  return address &&
         (from.block->pinned ? gpu_upload(to, address, error) : gpu_download(address, from, error));
}

bool gpu_copy(gpu_range to, gpu_range from, gpu_error *error) {
  gpu_context *context = to.block->context;
  bool together = context == from.block->context, pinned = to.block->pinned || from.block->pinned;
  if (to.bytes == 0) return true;
  if (together ? to.block->pinned && from.block->pinned : pinned)
    return copy_on_cpu(to, from, error);
  if (gpu_session_recording(context->session)) return gpu_record_copy(to, from, error);
  if (!together) return copy_between_devices(to, from, error);
  gpu_block_route(to.block);
  gpu_block_route(from.block);
  if (to.block->image || from.block->image) return copy_image(to, from, error);
  if (to.block->pinned) return queue_download(to.block->pinned + to.offset, to.block, from, error);
  if (from.block->pinned)
    return queue_upload(to, from.block->pinned + from.offset, from.block, error);
  if (gpu_ranges_overlap(to, from))
    return (to.block == from.block && to.offset == from.offset) ||
           copy_through_scratch(to, from, error);
  return gpu_command_begin(context, (gpu_use[]){{to.block, true}, {from.block, false}}, 2, error) &&
         gpu_command_end(context,
                         context->backend->copy(context->device, context->stream->handle,
                                                gpu_range_memory(to), gpu_range_memory(from),
                                                to.bytes, error),
                         "copy", to.bytes, error);
}

bool gpu_fill(gpu_range to, const void *pattern, size_t pattern_size, gpu_error *error) {
  gpu_context *context = to.block->context;
  if (to.bytes == 0) return true;
  if (to.block->pinned) {
    char *address = settled(to, true, error);
    if (!address) return false;
    memcpy(address, pattern, pattern_size);
    for (size_t done = pattern_size; done < to.bytes; done *= 2)
      memcpy(address + done, address, gpu_smaller(done, to.bytes - done));
    return true;
  }
  if (gpu_session_recording(context->session))
    return gpu_record_fill(to, pattern, pattern_size, error);
  const gpu_stream *stream = gpu_block_route(to.block);
  return gpu_command_begin(context, &(gpu_use){to.block, true}, 1, error) &&
         gpu_command_end(context,
                         context->backend->fill(context->device, stream->handle,
                                                gpu_range_memory(to), pattern, pattern_size,
                                                to.bytes, error),
                         "fill", to.bytes, error);
}
