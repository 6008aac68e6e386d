#include "core/queue/recording.h"

#include "core/block/block.h"
#include "core/block/order.h"
#include "core/device/context.h"
#include "core/memory/pool.h"
#include "core/program/program.h"
#include "core/queue/command.h"

#include <stdlib.h>
#include <string.h>

gpu_recording *gpu_recording_begin(gpu_session *session, gpu_context *context, gpu_error *error) {
  if (gpu_session_recording(session)) {
    gpu_error_set(error, GPU_NOT_ALLOWED,
                  "recordings do not nest; record first, and replay that one here");
    return NULL;
  }
  gpu_recording *recording = gpu_allocate(sizeof *recording, error);
  if (!recording) return NULL;
  *recording =
      (gpu_recording){session, context, .next = session->recordings, .link = &session->recordings};
  recording->of_finalizer = gpu_session_in_finalizer(session);
  recording->outer = session->recording;
  recording->number = ++session->recordings_begun;
  if (recording->next) recording->next->link = &recording->next;
  return session->recording = session->recordings = recording;
}

void gpu_recording_mark(gpu_recording *recording, bool played) {
  recording->played = played;
  for (const gpu_recorded *command = recording->first; command; command = command->next) {
    for (int i = 0; i < command->block_count; i++) {
      gpu_block *block = command->blocks[i];
      if (block && played) block->marks &= ~(unsigned)GPU_UNPLAYED;
      if (block && !played && block->recording == recording->number) block->marks |= GPU_UNPLAYED;
    }
  }
}

void gpu_recording_end(gpu_recording *recording) {
  gpu_recording_mark(recording, false);
  recording->session->recording = recording->outer;
}

static size_t padded(size_t bytes) {
  return (bytes + 15) / 16 * 16;
}

static bool binds(gpu_recording *recording, gpu_context *context, gpu_error *error) {
  if (!recording->context) recording->context = context;
  return recording->context == context ||
         gpu_fail(error, GPU_NOT_ALLOWED,
                  "a recording keeps to one device; this one is on %s, and the work on %s",
                  recording->context->device->id, context->device->id);
}

/* Adds a command that holds the blocks, with `extra` bytes at its `data`. */
static gpu_recorded *append(gpu_context *context, const gpu_use *uses, int count, size_t extra,
                            gpu_error *error) {
  gpu_recording *recording = context->session->recording;
  if (!binds(recording, context, error)) return NULL;
  for (const gpu_use *use = uses; use < uses + count; use++)
    if (use->block && !(binds(recording, use->block->context, error) &&
                        gpu_share_permits(use->block, use->writes, error)))
      return NULL;
  if (recording->count == GPU_MAX_RECORDED) {
    gpu_error_set(error, GPU_NOT_ALLOWED, "a recording holds at most %d launches and copies",
                  GPU_MAX_RECORDED);
    return NULL;
  }
  size_t list = padded((size_t)count * sizeof(uint64_t)), head = padded(sizeof(gpu_recorded));
  size_t bytes = head + 2 * list + extra;
  if (!gpu_pool_charge(context, bytes, error)) return NULL;
  recording->bytes += bytes;
  char *memory = gpu_allocate(bytes, error);
  if (!memory) return NULL;

  gpu_recorded *command = (gpu_recorded *)memory;
  command->block_count = count;
  command->blocks = (gpu_block **)(memory + head);
  command->generations = (uint64_t *)(memory + head + list);
  command->data = memory + head + 2 * list;
  for (int i = 0; i < count; i++) {
    if (!uses[i].block) continue;
    command->blocks[i] = uses[i].block;
    command->generations[i] = uses[i].block->generation;
    uses[i].block->holders++;
    uses[i].block->revision += uses[i].writes && !(uses[i].block->marks & GPU_HELD);
  }
  *(recording->last ? &recording->last->next : &recording->first) = command;
  recording->count++;
  return recording->last = command;
}

static void add_distinct(gpu_recording *recording, gpu_recorded *command) {
  if (recording->last_distinct) recording->last_distinct->next_distinct = command;
  recording->last_distinct = command;
}

static void add_to_run(gpu_recording *recording, gpu_recorded *command) {
  gpu_recorded **recent = recording->recent;
  if (!recording->run_start) {
    recording->run_start = command;
    memset(recent, 0, sizeof recording->recent);
  }
  recording->run_start->run++;
  size_t count = (size_t)command->block_count;
  for (size_t i = 0; i < GPU_COUNT(recording->recent) && recent[i]; i++)
    if (recent[i]->kernel == command->kernel &&
        memcmp(recent[i]->blocks, command->blocks, count * sizeof(gpu_block *)) == 0 &&
        memcmp(recent[i]->generations, command->generations, count * sizeof(uint64_t)) == 0)
      return;
  memmove(recent + 1, recent, sizeof recording->recent - sizeof(gpu_recorded *));
  recent[0] = command;
  add_distinct(recording, command);
}

static void add_alone(gpu_recording *recording, gpu_recorded *command) {
  recording->run_start = NULL;
  command->run = 1;
  add_distinct(recording, command);
}

/* Core supplies the others at each replay. */
static bool is_frozen(const gpu_kernel *kernel, const gpu_launch *launch, int i) {
  return launch->arguments[i].kind == GPU_ARGUMENT_VALUE && i + 1 != kernel->seed &&
         i + 1 != kernel->draw;
}

GPU_RARE bool gpu_record_launch(gpu_kernel *kernel, const gpu_launch *launch,
                                gpu_block *const *blocks, gpu_error *error) {
  gpu_context *context = kernel->module->context;
  gpu_use uses[GPU_MAX_PARAMETERS];
  size_t list = (size_t)launch->count * sizeof(gpu_argument), extra = padded(list);
  for (int i = 0; i < launch->count; i++) {
    uses[i] = (gpu_use){blocks[i], kernel->parameters[i].writable};
    if (is_frozen(kernel, launch, i)) extra += padded(launch->arguments[i].size);
  }
  gpu_recorded *command = append(context, uses, launch->count, extra, error);
  if (!command) return false;
  command->kernel = kernel;
  kernel->module->holders++;
  command->launch = *launch;
  gpu_argument *arguments = command->launch.arguments =
      memcpy(command->data, launch->arguments, list);
  char *room = (char *)arguments + padded(list);
  for (int i = 0; i < launch->count; i++) {
    if (!is_frozen(kernel, launch, i)) continue;
    arguments[i].value = memcpy(room, arguments[i].value, arguments[i].size);
    room += padded(arguments[i].size);
  }

  /* A graph would repeat its random numbers. */
  (kernel->draw || kernel->seed ? add_alone : add_to_run)(context->session->recording, command);
  return true;
}

/* A replay could not turn to the built-in kernel, so the library is tried now. */
static bool can_replay(const gpu_context *context, const gpu_product *product,
                       const gpu_block *workspace, gpu_error *error) {
  void *graph;
  gpu_node node = {.product = product, .workspace = {workspace->handle, 0}};
  if (!context->backend->graph_create(context->device, &node, 1, &graph, error)) return false;
  context->backend->graph_destroy(context->device, graph);
  return true;
}

bool gpu_record_product(const gpu_product *product, gpu_block *result, gpu_block *a, gpu_block *b,
                        bool *recorded, gpu_error *error) {
  gpu_context *context = result->context;
  gpu_recording *recording = context->session->recording;
  char library[GPU_PATH_SIZE];
  *recorded = false;
  if (!binds(recording, context, error)) return false;
  if (!context->backend->find_blas(context->device, library, error)) return true;
  gpu_block **kept = &recording->workspaces[recording->products % GPU_COUNT(recording->workspaces)];
  gpu_block *workspace =
      *kept ? *kept : gpu_pool_take(context, &context->pool, GPU_WORKSPACE_BYTES, error);
  *recorded = workspace && can_replay(context, product, workspace, error);
  const gpu_use uses[] = {{a, false}, {b, false}, {result, true}, {workspace, true}};
  gpu_recorded *command =
      *recorded ? append(context, uses, GPU_COUNT(uses), sizeof *product, error) : NULL;
  if (workspace && !*kept) gpu_block_drop(workspace);
  if (!command) return !*recorded;
  *kept = workspace;
  recording->products++;
  command->kind = GPU_RECORDED_PRODUCT;
  memcpy(command->data, product, sizeof *product);
  add_to_run(recording, command);
  return true;
}

/* `from` has a block, or else the size of `data`. */
static bool record_transfer(int kind, gpu_range to, gpu_range from, const void *data,
                            gpu_error *error) {
  gpu_context *context = to.block->context;
  gpu_recorded *command = append(context, (gpu_use[]){{to.block, true}, {from.block, false}}, 2,
                                 data ? from.bytes : 0, error);
  if (!command) return false;
  command->kind = kind;
  command->to = to;
  command->from = from;
  if (data) memcpy(command->data, data, from.bytes);
  add_alone(context->session->recording, command);
  return true;
}

bool gpu_record_upload(gpu_range to, const void *from, gpu_error *error) {
  return record_transfer(GPU_RECORDED_UPLOAD, to, (gpu_range){.bytes = to.bytes}, from, error);
}

bool gpu_record_copy(gpu_range to, gpu_range from, gpu_error *error) {
  return record_transfer(GPU_RECORDED_COPY, to, from, NULL, error);
}

bool gpu_record_fill(gpu_range to, const void *pattern, size_t pattern_size, gpu_error *error) {
  return record_transfer(GPU_RECORDED_FILL, to, (gpu_range){.bytes = pattern_size}, pattern, error);
}

static void let_go(gpu_context *context, const gpu_recorded *command) {
  for (int i = 0; i < command->block_count; i++)
    if (command->blocks[i] && command->blocks[i]->generation == command->generations[i])
      gpu_block_drop(command->blocks[i]);
  for (gpu_graph *graph = command->graphs; graph; graph = graph->sibling) graph->dropped = true;
  if (command->graphs) context->modules_dropped = true;
  if (command->kernel) gpu_module_drop(command->kernel->module);
}

void gpu_recording_drop(gpu_recording *recording) {
  while (recording->first) {
    gpu_recorded *command = recording->first;
    recording->first = command->next;
    let_go(recording->context, command);
    free(command);
  }
  if (recording->context) recording->context->pool.recorded -= recording->bytes;
  *recording->link = recording->next;
  if (recording->next) recording->next->link = recording->link;
  free(recording);
}

void gpu_recordings_close(gpu_session *session) {
  for (gpu_recording *recording = session->recordings, *next; recording; recording = next) {
    next = recording->next;
    gpu_recording_drop(recording);
  }
  session->recording = NULL;
}
