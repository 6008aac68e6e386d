/* A Lua kernel's plans: the choice among them, and compiling another. A launch that finds its plan
 * allocates nothing and runs no script. */
#ifndef GPU_LUA_VARIANTS_H
#define GPU_LUA_VARIANTS_H

#include "lua/kernel/call.h"

/* The plan for this launch, with its words gathered and `self->launch` shaped. */
gpu_plan *gpu_lua_choose_variant(gpu_function_call *self);

/* It can run finalizers, so the plan must be chosen again. */
void gpu_lua_build_variant(const gpu_function_call *self, const gpu_plan *plan);

/* An applied kernel's plan for the arguments up to `last`, gathered and verified. */
gpu_plan *gpu_lua_plan_applied(lua_State *L, gpu_state *state, int last, bool built);

#endif
