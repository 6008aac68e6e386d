/* An engine around a function of the script's. The stack is that of a Lua kernel's launch: the
 * kernel, the function in place of the size, and then the operands. */
#ifndef GPU_LUA_DISPATCH_APPLIED_H
#define GPU_LUA_DISPATCH_APPLIED_H

#include "lua/dispatch/launch.h"
#include "lua/kernel/variants.h"

/* Pushes the description of the engine that `key` stands for. */
typedef void (*gpu_describer)(lua_State *L, const void *key);

/* Puts in its place on the stack the kernel for all closures of the function, with that engine. */
void gpu_applied_find(lua_State *L, gpu_state *state, gpu_context *context, const void *key,
                      size_t key_size, gpu_describer describe);

/* Queues a plan from gpu_lua_plan_applied. False means that finalizers may have run, and the
 * plan is needed again. */
bool gpu_applied_launch(lua_State *L, gpu_state *state, gpu_plan *plan, size_t groups,
                        gpu_arguments *list, int *attempts);

#endif
