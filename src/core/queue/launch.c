#include "core/queue/launch.h"

#include "core/block/block.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/memory/pool.h"
#include "core/queue/recording.h"
#include "core/queue/timer.h"
#include "core/queue/transfer.h"
#include "core/stream/status.h"
#include "core/stream/stream.h"

#include <string.h>

static void route(const gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks) {
  if (kernel->module->has_variables) gpu_context_detour(kernel->module->context);
  for (int i = 0; i < launch->count; i++)
    if (blocks[i]) gpu_block_route(blocks[i]);
}

bool gpu_launch_supply(const gpu_kernel *kernel, const gpu_launch *launch, gpu_error *error) {
  gpu_context *context = kernel->module->context;
  if (kernel->seed) launch->arguments[kernel->seed - 1].value = &context->session->seed;
  if (kernel->draw)
    launch->arguments[kernel->draw - 1].value =
        kernel->redraws ? &context->session->last_draw : &context->session->draws;
  if (!kernel->status) return true;
  if (!gpu_status_open(context->stream, error)) return false;
  launch->arguments[kernel->status - 1].memory.handle = context->stream->status.record;
  return true;
}

void gpu_launch_note(gpu_kernel *kernel) {
  gpu_context *context = kernel->module->context;
  context->stream->launched |= !kernel->silent;
  if (kernel->status) gpu_status_arm(&context->stream->status, kernel->prints);
  if (kernel->noted == context->epoch + 1) return;
  kernel->noted = context->epoch + 1;
  gpu_context_note_kernel(context, kernel->name);
}

static GPU_RARE bool launch_timed(const gpu_kernel *kernel, const gpu_launch *launch,
                                  gpu_error *error) {
  gpu_context *context = kernel->module->context;
  const gpu_backend *backend = context->backend;
  bool own = backend->launch_timed != NULL;
  if (!gpu_timer_before(context, own, error)) return false;
  void *stream = context->stream->handle;
  if (!(own ? backend->launch_timed(context->device, stream, &kernel->function, launch,
                                    gpu_timer_event(context), error)
            : backend->launch(context->device, stream, &kernel->function, launch, error)))
    return gpu_context_failed(context, error);
  return gpu_timer_after(context, kernel->name, 0, error);
}

static bool queue(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                  gpu_error *error) {
  gpu_context *context = kernel->module->context;
  gpu_stream *stream = context->stream;
  bool supplied = kernel->status | kernel->seed | kernel->draw;
  if ((supplied && !gpu_launch_supply(kernel, launch, error)) || !gpu_stream_admit(stream, error))
    return false;
  for (int i = 0; i < launch->count; i++)
    if (blocks[i] && !gpu_block_use(blocks[i], kernel->parameters[i].writable, error)) return false;
  gpu_launch_note(kernel);
  bool ok = gpu_session_is_timed(context->session)
                ? launch_timed(kernel, launch, error)
                : context->backend->launch(context->device, stream->handle, &kernel->function,
                                           launch, error) ||
                      gpu_context_failed(context, error);
  if (ok && kernel->draw && !kernel->redraws)
    context->session->last_draw = context->session->draws++;
  return ok;
}

/* Where a kernel takes no offsets, a view becomes a slice of its block if it is aligned, and else
 * a scratch copy. Arguments that start at one place share one stand-in. A host can give one memory
 * two blocks, so it is their handles that are compared. */
typedef struct {
  gpu_range range;
  bool writable, shares_block;
  void *slice;
  gpu_block *scratch;
} view;

typedef struct {
  view views[GPU_MAX_PARAMETERS];
  int count, of_argument[GPU_MAX_PARAMETERS];
} view_set;

static void gather(const gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                   view_set *set) {
  set->count = 0;
  for (int i = 0; i < launch->count; i++) {
    if (!blocks[i]) continue;
    gpu_range range = {blocks[i], launch->arguments[i].memory.offset, launch->arguments[i].size};
    view *found = set->views, *end = set->views + set->count;
    while (found < end && !(found->range.block->handle == range.block->handle &&
                            found->range.offset == range.offset))
      found++;
    if (found == end) set->views[set->count++] = (view){.range = range};
    if (found->range.bytes < range.bytes) found->range.bytes = range.bytes;
    if (kernel->parameters[i].writable) found->range.block = range.block;
    found->writable |= kernel->parameters[i].writable;
    set->of_argument[i] = (int)(found - set->views);
  }
}

static bool check_overlap(const gpu_kernel *kernel, view_set *set, gpu_error *error) {
  for (view *a = set->views; a < set->views + set->count; a++) {
    for (view *b = set->views; b < a; b++) {
      if (a->range.block->handle != b->range.block->handle) continue;
      a->shares_block = b->shares_block = true;
      if ((a->writable || b->writable) && a->range.offset < b->range.offset + b->range.bytes &&
          b->range.offset < a->range.offset + a->range.bytes)
        return gpu_fail(error, GPU_NOT_SUPPORTED,
                        "on OpenCL, '%s' cannot take two views that overlap at different offsets "
                        "unless both are const; pass the whole buffer and an offset",
                        kernel->name);
    }
  }
  return true;
}

static bool prepare(gpu_context *context, view *one, gpu_error *error) {
  gpu_range range = one->range;
  /* A block and a slice of it may not be used together. */
  if (range.offset == 0 && !one->shares_block) return true;
  if (range.bytes > 0 && range.offset % context->device->slice_alignment == 0)
    return context->backend->slice(context->device, gpu_range_memory(range), range.bytes,
                                   &one->slice, error) ||
           gpu_context_failed(context, error);
  one->scratch = gpu_pool_take(context, &context->pool, range.bytes, error);
  return one->scratch && gpu_copy((gpu_range){one->scratch, 0, range.bytes}, range, error);
}

static GPU_RARE bool queue_with_views(gpu_kernel *kernel, const gpu_launch *launch,
                                      gpu_block *const *blocks, gpu_error *error) {
  gpu_context *context = kernel->module->context;
  view_set set;
  gather(kernel, launch, blocks, &set);
  bool ok = check_overlap(kernel, &set, error);
  for (int v = 0; ok && v < set.count; v++) ok = prepare(context, &set.views[v], error);

  gpu_argument arguments[GPU_MAX_PARAMETERS];
  gpu_launch adapted = *launch;
  adapted.arguments =
      memcpy(arguments, launch->arguments, (size_t)launch->count * sizeof *arguments);
  for (int i = 0; ok && i < launch->count; i++) {
    if (!blocks[i]) continue;
    const view *one = &set.views[set.of_argument[i]];
    if (one->slice || one->scratch)
      arguments[i].memory = (gpu_memory){one->slice ? one->slice : one->scratch->handle, 0};
  }
  ok = ok && queue(kernel, &adapted, blocks, error);

  for (view *one = set.views; one < set.views + set.count; one++) {
    if (one->slice) context->backend->release(context->device, NULL, one->slice, NULL);
    if (!one->scratch) continue;
    if (ok && one->writable) {
      ok = gpu_copy(one->range, (gpu_range){one->scratch, 0, one->range.bytes}, error);
      /* The kernel has run, so this must not look like a failure that is worth a second try. */
      if (!ok && error->kind == GPU_OUT_OF_MEMORY) error->kind = GPU_DRIVER_ERROR;
    }
    gpu_block_drop(one->scratch);
  }
  return ok;
}

bool gpu_launch_queue(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                      gpu_error *error) {
  const gpu_context *context = kernel->module->context;
  if (gpu_session_recording(context->session))
    return gpu_record_launch(kernel, launch, blocks, error);
  if (context->stream != context->streams) route(kernel, launch, blocks);
  if (!context->backend->has.offset_arguments)
    for (int i = 0; i < launch->count; i++)
      if (blocks[i] && launch->arguments[i].memory.offset != 0)
        return queue_with_views(kernel, launch, blocks, error);
  return queue(kernel, launch, blocks, error);
}
