#include "lua/kernel/queue.h"

#include "core/queue/launch.h"
#include "lua/buffer/tape.h"

#define ROW 32 /* neighbours along the last index that read memory together */

/* Few different groups are ever chosen, since some drivers compile again for each. */
static void choose_group(const gpu_plan *plan, gpu_launch *launch) {
  const size_t *most = plan->context->device->max_group;
  size_t room = plan->most_items, *group = launch->group;
  for (int d = 0; d < launch->dimensions; d++) group[d] = 1;
  if (launch->dimensions == 1) {
    group[0] = room < most[0] ? room : most[0];
    return;
  }
  for (int d = 0; d < launch->dimensions; d++)
    for (size_t limit = d == 0 && most[0] > ROW ? ROW : most[d];
         room > 1 && group[d] < launch->size[d] && 2 * group[d] <= limit; room /= 2)
      group[d] *= 2;
  for (; room > 1 && 2 * group[0] <= most[0]; room /= 2) group[0] *= 2;
}

void gpu_plan_shape(gpu_plan *plan, const gpu_launch *given, gpu_launch *launch) {
  int last = given->dimensions - 1;
  static const gpu_launch single = {.size = {1, 1, 1}, .group = {1, 1, 1}};
  *launch = single;
  launch->dimensions = given->dimensions;
  launch->arguments = plan->arguments;
  launch->count = plan->count;
  for (int d = 0; d <= last; d++) {
    launch->size[d] = given->size[last - d];
    launch->group[d] = given->group[last - d];
  }
  if (!given->group[0]) choose_group(plan, launch);
  for (int d = 0; d <= last; d++) {
    size_t group = launch->group[d];
    plan->words[GPU_WORD_SIZE + last - d] = (int64_t)launch->size[d];
    plan->words[GPU_WORD_GROUP + last - d] = (int64_t)group;
    if (!plan->whole_launch) launch->size[d] = (launch->size[d] + group - 1) / group * group;
  }
}

static int32_t shared_count(lua_State *L, const gpu_plan *plan, int step) {
  gpu_interval count = plan->steps[step].result;
  if (count.low != count.high || count.high > INT32_MAX / sizeof(uint64_t))
    gpu_lua_bad_argument_to(L, 1, plan->object->at_home->name,
                            "a size of its shared memory is below 1, or far too large");
  return (int32_t)count.low;
}

/* OpenCL takes a view as its block, and the kernel adds the offset. */
static void fill_arguments(lua_State *L, const gpu_state *state, gpu_plan *plan) {
  bool whole_blocks = !plan->context->backend->has.offset_arguments;
  for (int i = 0; i < plan->count; i++) {
    gpu_source_of_argument *source = &plan->sources[i];
    gpu_argument *argument = &plan->arguments[i];
    if (source->kind == GPU_SOURCE_BUFFER) {
      const gpu_buffer *buffer = plan->reads[source->index].buffer;
      gpu_lua_check_constant(L, state, buffer->block, "a kernel, or an upvalue of its function,");
      plan->blocks[i] = buffer->block;
      argument->memory = (gpu_memory){buffer->block->handle, whole_blocks ? 0 : buffer->offset};
    } else if (source->kind == GPU_SOURCE_SHARED) {
      argument->size = (size_t)shared_count(L, plan, source->index) * source->size;
    } else if (source->kind == GPU_SOURCE_BOUND) {
      source->count = shared_count(L, plan, source->index);
    }
  }
}

/* The block can go back at once: whoever takes it next follows this use. */
static GPU_RARE bool queue_with_tables(const gpu_text *words, gpu_plan *plan,
                                       const gpu_launch *launch, gpu_error *error) {
  int i = 0;
  while (i < plan->count && plan->sources[i].kind != GPU_SOURCE_TABLES) i++;
  if (i == plan->count) return gpu_launch_queue(plan->object->at_home, launch, plan->blocks, error);
  gpu_block *block = gpu_pool_take(plan->context, &plan->context->pool, words->size, error);
  if (!block) return false;
  plan->blocks[i] = block;
  plan->arguments[i].memory.handle = block->handle;
  bool ok = gpu_upload((gpu_range){block, 0, words->size}, words->data, error) &&
            gpu_launch_queue(plan->object->at_home, launch, plan->blocks, error);
  gpu_block_drop(block);
  return ok;
}

bool gpu_lua_queue_plan(lua_State *L, gpu_state *state, gpu_plan *plan, gpu_launch *launch,
                        bool group_given, int *attempts) {
  gpu_context *context = plan->context;
  gpu_kernel *kernel = plan->object->at_home;
  gpu_error error;
  if (!kernel) return luaL_error(L, GPU_KERNEL_COLLECTED);
  for (int i = 0; i < plan->count; i++)
    if (plan->sources[i].kind == GPU_SOURCE_BUFFER &&
        gpu_lua_settle(L, plan->reads[plan->sources[i].index].buffer->block,
                       kernel->parameters[i].writable))
      return false;
  gpu_lua_ready(L, context);
  fill_arguments(L, state, plan);
  launch->translated = kernel->translated;
  if (group_given && !gpu_launch_shape(kernel, launch, &error))
    gpu_lua_bad_argument_to(L, 1, kernel->name, error.text);
  if (plan->has_tables ? queue_with_tables(&state->table_words, plan, launch, &error)
                       : gpu_launch_queue(kernel, launch, plan->blocks, &error))
    return true;
  gpu_lua_recover(L, context, &error, (*attempts)++);
  return false;
}
