/* The last steps of a Lua kernel's launch: its groups, its arguments, and the queue. */
#ifndef GPU_LUA_QUEUE_H
#define GPU_LUA_QUEUE_H

#include "lua/kernel/plan.h"

/* From the size as given, in Lua's order, to the device's, with a group and whole groups. */
void gpu_plan_shape(gpu_plan *plan, const gpu_launch *given, gpu_launch *launch);

/* Queues a plan that has been gathered, verified and built, or raises. False means that finalizers
 * may have run, and all must be done again. */
bool gpu_lua_queue_plan(lua_State *L, gpu_state *state, gpu_plan *plan, gpu_launch *launch,
                        bool group_given, int *attempts);

#endif
