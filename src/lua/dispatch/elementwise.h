/* The element-wise engine's side in C: it picks a schedule from the layout, and launches
 * kernels/engines/elementwise/ around a rule's function or a script's. */
#ifndef GPU_LUA_DISPATCH_ELEMENTWISE_H
#define GPU_LUA_DISPATCH_ELEMENTWISE_H

#include "lua/dispatch/launch.h"

/* An operation with its types settled: a scalar function, and what it takes and gives. */
typedef struct gpu_rule gpu_rule;

/* Pushes the rule's result on the values from 1 on. It returns false, with nothing done, unless
 * they are live buffers of `context` that broadcast, and numbers that their types hold. */
bool gpu_rule_try(lua_State *L, gpu_state *state, gpu_rule *rule, gpu_context *context);

/* The primitives `rule`, `apply`, `map` and `derive`. */
extern const luaL_Reg gpu_elementwise_primitives[];

#endif
