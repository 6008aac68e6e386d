#include "core/session.h"

#include "core/block/block.h"
#include "core/block/loan.h"
#include "core/device/context.h"
#include "core/gl/shared.h"
#include "core/memory/staging.h"
#include "core/memory/texture.h"
#include "core/program/program.h"
#include "core/program/worker.h"
#include "core/queue/element.h"
#include "core/queue/event.h"
#include "core/queue/recording.h"
#include "core/queue/timer.h"
#include "core/ready.h"
#include "core/stream/stream.h"

static void close_context(gpu_context *context, bool idle) {
  context->abandoned = !idle;
  gpu_share_close(context);
  gpu_read_cache_free(&context->read_cache);
  gpu_events_close(context, idle);
  gpu_timing_close(context, idle);
  gpu_pool_close(context, idle);
  if (idle) gpu_samplers_close(context);
  for (int i = 0; idle && i < context->stream_count; i++) {
    gpu_staging_release(&context->streams[i]);
    gpu_stream_close(&context->streams[i]);
  }
  gpu_graphs_sweep(context, idle);
  gpu_modules_close(context, idle);
  gpu_context_drop(context);
}

void gpu_session_close(gpu_session *session) {
  gpu_worker_close(&session->worker);
  gpu_recordings_close(session);
  gpu_canvases_close(session);
  gpu_text_free(&session->timer.spans);
  double deadline = gpu_os_now() + GPU_PATIENCE;
  while (session->contexts) {
    gpu_context *context = session->contexts;
    session->contexts = context->next;
    close_context(context, gpu_context_retire(context, deadline));
  }
}
