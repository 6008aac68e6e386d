#include "core/wait.h"

#include "core/block/loan.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/program/program.h"
#include "core/stream/fence.h"
#include "core/stream/handle.h"
#include "core/stream/status.h"
#include "core/stream/stream.h"

static bool flush_printed(gpu_context *context, bool may_block, gpu_error *error) {
  bool all_idle = true;
  for (gpu_stream *stream = context->streams; stream < context->streams + context->stream_count;
       stream++) {
    all_idle &= gpu_stream_is_idle(stream);
    /* The host's stream may hold work of its own. */
    if (!gpu_stream_is_idle(stream) || !stream->launched || (stream->borrowed && !may_block))
      continue;
    if (!context->backend->stream_finish(context->device, stream->handle, error))
      return gpu_context_failed(context, error);
    fflush(stdout); /* CUDA writes a kernel's text through the C library */
    stream->launched = false;
  }
  if (all_idle) {
    context->kernels[0] = '\0';
    context->epoch++;
  }
  return true;
}

static bool report_streams(gpu_context *context, gpu_error *error) {
  for (int i = 0; i < context->stream_count; i++)
    if (context->streams[i].status.armed && !gpu_status_report(&context->streams[i], error))
      return false;
  return true;
}

/* A finalizer must not read on past a failure either, so it is told of one that stays pending. */
static bool report_failures(gpu_context *context, gpu_error *error) {
  if (context->pending_due != GPU_DUE_NEVER) {
    *error = context->pending;
    if (!gpu_session_in_finalizer(context->session)) context->pending_due = GPU_DUE_NEVER;
    return false;
  }
  if (report_streams(context, error)) return true;
  if (error->kind == GPU_KERNEL_ERROR && gpu_session_in_finalizer(context->session))
    gpu_context_keep(context, error, GPU_DUE_AT_WAIT);
  return false;
}

bool gpu_context_report(gpu_context *context, bool may_block, gpu_error *error) {
  if (!flush_printed(context, may_block, error) || !report_failures(context, error)) return false;
  /* What was copied here may come from a kernel that failed there. */
  for (gpu_context *other = context->session->contexts; context->follows_others && other;
       other = other->next)
    if (other->follows_others && !report_failures(other, error)) return false;
  if (may_block) gpu_modules_sweep(context);
  return !context->leaving || gpu_share_sweep(context, may_block, error);
}

bool gpu_context_finish(gpu_context *context, gpu_error *error) {
  if (!gpu_context_may_wait(context, error)) return false;
  for (gpu_stream *stream = context->streams; stream < context->streams + context->stream_count;
       stream++) {
    if (gpu_stream_is_idle(stream)) continue;
    const gpu_fence *end = gpu_stream_fence(stream, stream->queued, error);
    if (!end || !gpu_fence_wait(stream, end, error)) return false;
  }
  return gpu_context_report(context, true, error);
}

bool gpu_stream_wait(gpu_stream *stream, uint64_t sequence, gpu_error *error) {
  if (!gpu_context_may_wait(stream->context, error)) return false;
  if (sequence > stream->completed) {
    const gpu_fence *fence = gpu_stream_fence(stream, sequence, error);
    if (!fence || !gpu_fence_wait(stream, fence, error)) return false;
  }
  return gpu_context_report(stream->context, true, error);
}

bool gpu_block_wait(gpu_block *block, bool writes, gpu_error *error) {
  gpu_context *context = block->context;
  if (!gpu_share_permits(block, writes, error)) return false;
  for (int i = 0; i < context->stream_count; i++)
    if (!gpu_stream_wait(&context->streams[i], gpu_block_conflict(block, i, writes), error))
      return false;
  return true;
}
