/* Finding an operation's kernels, and launching them. */
#include "lua/dispatch/ops.h"
#include "lua/kernel/kernel.h"
#include "lua/planner/planner.h"

#include <string.h>

#define CPU_PACKS 512 /* wide loads for each item of a CPU */

void gpu_op_begin(gpu_op *op, lua_State *L, gpu_state *state, gpu_context *context,
                  const char *family, const char *operation) {
  const gpu_device *device = context->device;
  op->family = family;
  op->operation = operation;
  op->a = op->b = GPU_NO_TYPE;
  op->compute = op->result = GPU_U32;
  op->steps = op->lanes = 1;
  /* A simulator runs what a GPU would, to check it. That also keeps each item's loops short. */
  bool on_cpu = device->type == GPU_TYPE_CPU && !device->last_resort && !device->short_loops;
  op->group = on_cpu || device->max_group_size < 256 ? 1 : 256;
  op->L = L;
  op->state = state;
  op->context = context;
  op->count = 0;
  op->failure = NULL;
}

size_t gpu_op_spread(gpu_op *op, size_t count) {
  size_t widest = gpu_type_sizes[op->result];
  if (op->a != GPU_NO_TYPE && gpu_type_sizes[op->a] > widest) widest = gpu_type_sizes[op->a];
  op->lanes = 16 / widest;
  op->steps = gpu_op_on_cpu(op) ? CPU_PACKS : 1;
  return gpu_divide_up(count, op->group * op->steps * op->lanes);
}

const gpu_buffer *gpu_op_operand(lua_State *L, const gpu_state *state, int index,
                                 const gpu_context *context) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, index);
  if (buffer->block->pinned)
    gpu_lua_bad_argument(L, index, "a pinned buffer is host memory; write it to a device buffer");
  if (context && buffer->block->context != context)
    gpu_lua_bad_argument(L, index, "one buffer is on %s, and the other on %s", context->device->id,
                         buffer->block->context->device->id);
  return buffer;
}

void gpu_op_mismatch(lua_State *L, const gpu_buffer *a, const gpu_buffer *b, const char *rule) {
  gpu_op_mismatch_at(L, 2, a, b, rule);
}

GPU_RARE void gpu_op_mismatch_at(lua_State *L, int index, const gpu_buffer *a, const gpu_buffer *b,
                                 const char *rule) {
  char left[GPU_LAYOUT_TEXT_SIZE], right[GPU_LAYOUT_TEXT_SIZE];
  gpu_lua_bad_argument(L, index, "%s and %s do not go together: %s",
                       gpu_layout_text(&a->layout, left), gpu_layout_text(&b->layout, right), rule);
}

void gpu_op_find_caller(lua_State *L, lua_Debug *caller) {
  for (int level = 1; lua_getstack(L, level, caller); level++)
    if (lua_getinfo(L, "Sl", caller) && caller->currentline > 0) return;
  *caller = (lua_Debug){.short_src = "?"};
}

void gpu_op_log_once(const gpu_op *op, gpu_log_level level, const char *key, const char *message) {
  lua_State *L = op->L;
  gpu_lua_push_slot(L, op->state, GPU_SLOT_OPERATIONS);
  if (lua_getfield(L, -1, key) == LUA_TNIL) {
    lua_pushboolean(L, true);
    lua_setfield(L, -3, key);
    gpu_lua_log(L, op->state, level, message);
  }
  lua_pop(L, 2);
}

gpu_buffer *gpu_op_push(gpu_op *op, const gpu_layout *layout) {
  luaL_checkstack(op->L, LUA_MINSTACK, NULL);
  return gpu_lua_push_buffer(op->L, op->state, op->context, layout, false);
}

gpu_buffer *gpu_op_push_flat(gpu_op *op, gpu_type type, size_t count) {
  return gpu_op_push(op, &(gpu_layout){type, 1, {count}});
}

void gpu_op_push_last(gpu_op *op, const gpu_buffer *buffer) {
  uint64_t element;
  size_t size = gpu_type_sizes[buffer->layout.type];
  gpu_error error;
  if (!gpu_download(&element, (gpu_range){buffer->block, buffer->bytes - size, size}, &error))
    gpu_lua_raise(op->L, &error);
  gpu_lua_push_element(op->L, buffer->layout.type, &element);
}

void gpu_op_discard(gpu_buffer *buffer) {
  if (gpu_session_recording(buffer->block->context->session))
    gpu_block_drop(buffer->block);
  else
    gpu_block_free(buffer->block);
  buffer->block = NULL;
}

void gpu_op_allow_scratch(const gpu_op *op, bool allowed) {
  gpu_recording *recording = gpu_session_recording(&op->state->session);
  if (recording) recording->takes_scratch = allowed;
}

void gpu_op_struct(gpu_op *op, const void *value, size_t size) {
  op->buffers[op->count] = NULL;
  op->arguments[op->count++] = (gpu_argument){GPU_ARGUMENT_VALUE, size, value, {0}};
}

void gpu_op_word(gpu_op *op, uint64_t word) {
  op->words[op->count] = word;
  gpu_op_struct(op, &op->words[op->count], sizeof word);
}

void gpu_op_buffer(gpu_op *op, const gpu_buffer *buffer) {
  op->buffers[op->count] = buffer;
  op->arguments[op->count++] = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
  gpu_op_word(op,
              buffer && buffer->offset ? buffer->offset / gpu_type_sizes[buffer->layout.type] : 0);
}

/* No Lua kernel has the tag 0, so its first site is free for the one operation that can fail. */
void gpu_op_status(gpu_op *op, const char *failure) {
  op->failure = failure;
  op->buffers[op->count] = NULL;
  op->arguments[op->count++] = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
  op->status = op->count;
}

static GPU_RARE void attach_failure(gpu_op *op, gpu_kernel *kernel) {
  gpu_error error;
  size_t size = strlen(op->failure) + 1;
  if (!kernel->sites) kernel->sites = gpu_allocate(size, &error);
  if (!kernel->sites) gpu_lua_raise(op->L, &error);
  memcpy(kernel->sites, op->failure, size);
  kernel->sites_size = size;
  kernel->status = op->status;
}

static void push_program(const gpu_op *op) {
  lua_State *L = op->L;
  if (op->compute == GPU_F64 && !op->context->device->f64)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "%s has no f64 arithmetic; convert to f32 first",
                 op->context->device->id);
  lua_newtable(L);
  gpu_lua_set_text(L, "family", op->family);
  gpu_lua_set_text(L, "operation", op->operation);
  gpu_lua_set_text(L, "a", gpu_type_names[op->a]);
  gpu_lua_set_text(L, "b", gpu_type_names[op->b]);
  gpu_lua_set_text(L, "compute", gpu_type_names[op->compute]);
  gpu_lua_set_text(L, "result", gpu_type_names[op->result]);
  gpu_lua_set_integer(L, "group", op->group);
  gpu_lua_set_integer(L, "steps", op->steps);
  gpu_lua_set_integer(L, "lanes", op->lanes);
  const gpu_device *device = op->context->device;
  gpu_lua_set_boolean(L, "simulated", device->type == GPU_TYPE_CPU && device->last_resort);
  gpu_lua_set_boolean(L, "short_loops", device->short_loops);
  gpu_planner_call(L, op->state, "gpu.engines", "request", 1);
  gpu_lua_push_program(L, op->state, op->context);
}

/* The state's table has each variant's program, under a short string that holds what tells them
 * apart. The device and the types settle the other numbers. */
static GPU_RARE gpu_kernel *open_kernel(const gpu_op *op, gpu_op_key key) {
  lua_State *L = op->L;
  const char *name = key.kernel;
  key.kernel = NULL;
  int top = lua_gettop(L), table = top + 1;
  gpu_lua_push_slot(L, op->state, GPU_SLOT_OPERATIONS);
  lua_pushlstring(L, (const char *)&key, sizeof key);
  lua_pushvalue(L, -1);
  if (lua_rawget(L, table) == LUA_TNIL) {
    lua_pop(L, 1);
    push_program(op);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, table);
  }
  gpu_lua_push_kernel(L, op->state, lua_gettop(L), name, 1);
  gpu_kernel *kernel = gpu_lua_kernel_on(L, op->state, lua_gettop(L), op->context);
  kernel->module->holders++; /* until the session closes, whatever the order of finalizers */
  kernel->silent = true;
  /* A profile and a fault name it by what the script asked for. */
  if (strcmp(op->operation, name) != 0)
    snprintf(kernel->name, sizeof kernel->name, "%s (%s)", op->operation, name);
  lua_settop(L, top);
  return kernel;
}

static gpu_kernel *find_kernel(const gpu_op *op, const char *name) {
  gpu_op_key key = {op->context, op->operation, name,
                    op->a | op->b << 4 | op->compute << 8 | op->result << 12};
  uintptr_t hash = (uintptr_t)key.context / 64 + (uintptr_t)key.operation + (uintptr_t)name * 3 +
                   key.types * 37 / 8;
  gpu_op_entry **bucket = &op->state->operations[hash % GPU_COUNT(op->state->operations)];
  for (const gpu_op_entry *entry = *bucket; entry; entry = entry->next)
    if (memcmp(&entry->key, &key, sizeof key) == 0) return entry->kernel;
  gpu_kernel *kernel = open_kernel(op, key);
  gpu_error error;
  gpu_op_entry *entry = gpu_allocate(sizeof *entry, &error);
  if (!entry) gpu_lua_raise(op->L, &error);
  *entry = (gpu_op_entry){key, kernel, *bucket};
  *bucket = entry;
  return kernel;
}

int gpu_op_take_arguments(gpu_op *op, gpu_block **blocks) {
  int count = op->count;
  op->count = 0;
  for (int i = 0; i < count; i++) {
    const gpu_buffer *buffer = op->buffers[i];
    blocks[i] = buffer ? buffer->block : NULL;
    if (!buffer) continue;
    gpu_lua_check_live(op->L, buffer);
    op->arguments[i].memory.handle = buffer->block->handle;
  }
  return count;
}

void gpu_op_launch(gpu_op *op, const char *name, size_t groups) {
  if (groups == 0) {
    op->count = 0;
    return;
  }
  gpu_kernel *kernel = find_kernel(op, name);
  gpu_lua_ready(op->L, op->context);
  if (op->failure) attach_failure(op, kernel);
  gpu_block *blocks[GPU_OP_ARGUMENTS];
  int count = gpu_op_take_arguments(op, blocks);
  gpu_launch launch = {.dimensions = 1,
                       .size = {groups * op->group, 1, 1},
                       .group = {op->group, 1, 1},
                       .translated = kernel->translated,
                       .arguments = op->arguments,
                       .count = count};
  gpu_error error;
  if (!gpu_launch_queue(kernel, &launch, blocks, &error)) gpu_lua_raise(op->L, &error);
}
