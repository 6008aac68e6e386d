#include "lua/dispatch/launch.h"

#include "core/queue/launch.h"
#include "lua/kernel/kernel.h"
#include "lua/planner/planner.h"

#include <string.h>

void gpu_arguments_add_buffer(gpu_arguments *list, const gpu_buffer *buffer) {
  list->buffers[list->count] = buffer;
  list->arguments[list->count++] = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
  bool shifted = buffer && buffer->offset;
  gpu_arguments_add_word(list, shifted ? buffer->offset / gpu_type_sizes[buffer->layout.type] : 0);
}

static gpu_block *block_for(const gpu_buffer *buffer, const gpu_kernel *kernel, int i) {
  bool may_be_copy = buffer->block->marks & GPU_UNBORN && kernel && !kernel->parameters[i].writable;
  return may_be_copy ? gpu_block_to_read(buffer->block) : buffer->block;
}

bool gpu_arguments_settle(lua_State *L, const gpu_arguments *list, const gpu_kernel *kernel) {
  for (int i = 0; i < list->count; i++)
    if (list->buffers[i] && gpu_buffer_is_live(list->buffers[i]) &&
        gpu_lua_settle(L, block_for(list->buffers[i], kernel, i), kernel->parameters[i].writable))
      return true;
  return false;
}

void gpu_arguments_resolve(lua_State *L, gpu_arguments *list, const gpu_kernel *kernel,
                           gpu_block **blocks) {
  for (int i = 0; i < list->count; i++) {
    const gpu_buffer *buffer = list->buffers[i];
    blocks[i] = NULL;
    if (!buffer) continue;
    gpu_lua_check_live(L, buffer);
    blocks[i] = block_for(buffer, kernel, i);
    list->arguments[i].memory.handle = blocks[i]->handle;
  }
}

void gpu_dispatch_keep(lua_State *L, const gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_KEPT);
  lua_insert(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

void gpu_dispatch_compile(lua_State *L, gpu_state *state, gpu_context *context) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushlightuserdata(L, context);
  lua_pushinteger(L, (lua_Integer)gpu_group_size(context->device));
  gpu_planner_call(L, state, "gpu.engines", "request", 3);
  gpu_lua_push_program(L, state, context);
}

gpu_kernel *gpu_dispatch_open(lua_State *L, gpu_state *state, gpu_context *context,
                              const char *operation, const char *name, const char *failure) {
  int program = lua_gettop(L);
  gpu_lua_push_kernel(L, state, program, name, 1);
  int object = lua_gettop(L);
  gpu_kernel *kernel = gpu_lua_kernel_on(L, state, object, context);
  kernel->module->holders++; /* until the session closes, whatever the order of finalizers */
  kernel->silent = kernel->is_operation = true;
  if (strcmp(operation, name) != 0)
    snprintf(kernel->name, sizeof kernel->name, "%s (%s)", operation, name);
  if (failure) { /* no Lua kernel has the tag 0, so that tag's first site is free */
    gpu_error error;
    kernel->sites_size = strlen(failure) + 1;
    kernel->sites = gpu_allocate(kernel->sites_size, &error);
    if (!kernel->sites) gpu_lua_raise(L, &error);
    memcpy(kernel->sites, failure, kernel->sites_size);
    kernel->status = kernel->count;
  }
  lua_settop(L, program);
  return kernel;
}

void gpu_dispatch_launch(lua_State *L, gpu_kernel *kernel, size_t groups, gpu_arguments *list) {
  gpu_context *context = kernel->module->context;
  while (gpu_arguments_settle(L, list, kernel)) continue;
  gpu_lua_ready(L, context);
  if (kernel->status) {
    list->buffers[list->count] = NULL;
    list->arguments[list->count++] = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY};
  }
  gpu_block *blocks[GPU_MAX_ARGUMENTS];
  gpu_arguments_resolve(L, list, kernel, blocks);
  size_t group = gpu_group_size(context->device);
  gpu_launch launch = {.dimensions = 1,
                       .size = {groups * group, 1, 1},
                       .group = {group, 1, 1},
                       .translated = kernel->translated,
                       .arguments = list->arguments,
                       .count = list->count};
  gpu_error error;
  if (!gpu_launch_queue(kernel, &launch, blocks, &error)) gpu_lua_raise(L, &error);
}
