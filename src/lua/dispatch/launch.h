/* Opening and launching the kernels of kernels/engines and kernels/tuned. A kernel is compiled
 * from its description, a table that lua/gpu/engines reads. */
#ifndef GPU_LUA_DISPATCH_LAUNCH_H
#define GPU_LUA_DISPATCH_LAUNCH_H

#include "lua/dispatch/layout.h"

#include <string.h>

#define GPU_MAX_ARGUMENTS (GPU_MAX_OPERANDS * (GPU_MAX_RANK + 2) + 3 * GPU_MAX_RANK)

/* The arguments of one launch. A word is any value of 64 bits. */
typedef struct {
  int count;
  gpu_argument arguments[GPU_MAX_ARGUMENTS];
  const gpu_buffer *buffers[GPU_MAX_ARGUMENTS];
  uint64_t words[GPU_MAX_ARGUMENTS];
} gpu_arguments;

static inline void gpu_arguments_add_word(gpu_arguments *list, uint64_t word) {
  list->words[list->count] = word;
  list->buffers[list->count] = NULL;
  list->arguments[list->count] =
      (gpu_argument){GPU_ARGUMENT_VALUE, sizeof word, &list->words[list->count], {0}};
  list->count++;
}

/* A buffer, which may be NULL, is its memory and then the index of its first element there. */
void gpu_arguments_add_buffer(gpu_arguments *list, const gpu_buffer *buffer);

/* As gpu_lua_settle, for the first of the buffers that needs it. */
bool gpu_arguments_settle(lua_State *L, const gpu_arguments *list, const gpu_kernel *kernel);

/* Fills in the buffers' memory, which must still be live, and gives each argument's block. */
void gpu_arguments_resolve(lua_State *L, gpu_arguments *list, const gpu_kernel *kernel,
                           gpu_block **blocks);

/* The items in each group. A CPU has one, and a loop in place of the others. A simulator runs what
 * a GPU would, to check it; that also keeps the loops short where a driver needs that. */
static inline size_t gpu_group_size(const gpu_device *device) {
  bool on_cpu = device->type == GPU_TYPE_CPU && !device->last_resort && !device->short_loops;
  return on_cpu || device->max_group_size < 256 ? 1 : 256;
}

static inline size_t gpu_divide_up(size_t count, size_t size) {
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no size is 0 */
  return count <= size ? count > 0 : (count - 1) / size + 1;
}

/* Pops a value, and keeps it from the collector until the state closes. */
void gpu_dispatch_keep(lua_State *L, const gpu_state *state);

/* Replaces the description on top with its program. */
void gpu_dispatch_compile(lua_State *L, gpu_state *state, gpu_context *context);

/* A kernel of the program on top, which lasts with the state. A profile names it by `operation`.
 * With a `failure`, its last parameter is the status record, and that is its one message. */
gpu_kernel *gpu_dispatch_open(lua_State *L, gpu_state *state, gpu_context *context,
                              const char *operation, const char *name, const char *failure);

void gpu_dispatch_launch(lua_State *L, gpu_kernel *kernel, size_t groups, gpu_arguments *list);

#endif
