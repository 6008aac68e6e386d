#include "core/queue/replay.h"

#include "core/block/order.h"
#include "core/device/context.h"
#include "core/queue/command.h"
#include "core/queue/launch.h"
#include "core/queue/precedence.h"
#include "core/queue/product.h"
#include "core/queue/recording.h"
#include "core/queue/timer.h"
#include "core/queue/transfer.h"
#include "core/stream/stream.h"

#include <stdlib.h>

static bool queue_product(const gpu_recorded *command, gpu_error *error) {
  gpu_block *const *blocks = command->blocks;
  bool queued;
  return gpu_product_offer(command->data, blocks[GPU_PRODUCT_RESULT], blocks[GPU_PRODUCT_A],
                           blocks[GPU_PRODUCT_B], &queued, error) &&
         queued;
}

static bool queue_one(const gpu_recorded *command, gpu_error *error) {
  switch (command->kind) {
  case GPU_RECORDED_LAUNCH:
    return gpu_launch_queue(command->kernel, &command->launch, command->blocks, error);
  case GPU_RECORDED_PRODUCT: return queue_product(command, error);
  case GPU_RECORDED_UPLOAD: return gpu_upload(command->to, command->data, error);
  case GPU_RECORDED_COPY: return gpu_copy(command->to, command->from, error);
  default: return gpu_fill(command->to, command->data, command->from.bytes, error);
  }
}

/* The graph has no handle where the driver would not make it. */
static gpu_graph *make_graph(gpu_context *context, gpu_recorded *first, gpu_error *error) {
  gpu_graph *graph = gpu_allocate(sizeof *graph, error);
  gpu_node *nodes = graph ? gpu_allocate(first->run * sizeof *nodes, error) : NULL;
  bool ok = nodes != NULL;
  const gpu_recorded *command = first;
  for (size_t i = 0; ok && i < first->run; i++, command = command->next) {
    if (command->kernel) {
      ok = gpu_launch_supply(command->kernel, &command->launch, error);
      nodes[i] = (gpu_node){.function = &command->kernel->function, .launch = &command->launch};
    } else {
      nodes[i].product = command->data;
      nodes[i].workspace.handle = command->blocks[GPU_PRODUCT_WORKSPACE]->handle;
    }
  }
  if (ok) gpu_precedence_find(first, nodes);
  void *handle = NULL;
  gpu_error ignored;
  if (ok && !context->backend->graph_create(context->device, nodes, first->run, &handle, &ignored))
    handle = NULL;
  free(nodes);
  if (!ok) {
    free(graph);
    return NULL;
  }
  *graph = (gpu_graph){handle, context->stream->number, false, first->graphs, context->graphs};
  return first->graphs = context->graphs = graph;
}

static gpu_graph *find_graph(gpu_context *context, gpu_recorded *first, gpu_error *error) {
  gpu_graph *graph = first->graphs;
  while (graph && graph->stream != context->stream->number) graph = graph->sibling;
  return graph ? graph : make_graph(context, first, error);
}

/* Moves `*next` past the run. */
static bool queue_graph(gpu_context *context, const gpu_graph *graph, gpu_recorded **next,
                        gpu_error *error) {
  if (!gpu_stream_admit(context->stream, error)) return false;
  do {
    const gpu_recorded *command = *next;
    for (int i = 0; i < command->block_count; i++)
      if (command->blocks[i] &&
          !gpu_block_use(command->blocks[i], gpu_recorded_writes(command, i), error))
        return false;
    if (command->kernel) gpu_launch_note(command->kernel);
    *next = command->next_distinct;
  } while (*next && (*next)->run == 0);
  return (!gpu_session_is_timed(context->session) || gpu_timer_before(context, false, error)) &&
         gpu_command_end(context,
                         context->backend->graph_launch(context->device, context->stream->handle,
                                                        graph->handle, error),
                         "replay", 0, error);
}

static bool prepare(const gpu_recorded *command, gpu_error *error) {
  for (int i = 0; i < command->block_count; i++) {
    if (!command->blocks[i]) continue;
    if (command->blocks[i]->generation != command->generations[i])
      return gpu_fail(error, GPU_NOT_ALLOWED,
                      "a buffer of the recording has been freed; record again");
    gpu_block_route(command->blocks[i]);
  }
  if (command->kernel && command->kernel->module->has_variables)
    gpu_context_detour(command->kernel->module->context);
  return true;
}

bool gpu_recording_replay(gpu_recording *recording, gpu_error *error) {
  gpu_context *context = recording->context;
  const gpu_session *session = recording->session;
  for (const gpu_recorded *command = recording->first; command; command = command->next_distinct)
    if (!prepare(command, error)) return false;
  /* Another recording, and a profile, want each launch. */
  bool graphs =
      context->backend->graph_create && !gpu_session_recording(session) && !session->timer.tracing;
  for (gpu_recorded *command = recording->first; command;) {
    const gpu_graph *graph = NULL;
    if (graphs && command->run > 1 && !(graph = find_graph(context, command, error))) return false;
    if (graph && graph->handle) {
      if (!queue_graph(context, graph, &command, error)) return false;
    } else {
      if (!queue_one(command, error)) return false;
      command = command->next;
    }
  }
  if (!recording->played && !gpu_session_recording(session)) gpu_recording_mark(recording, true);
  return true;
}
