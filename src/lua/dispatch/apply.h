/* Operations that apply a script's function to elements. The stack of one is a launch's: the
 * kernel, the function in place of the size, and then the operands. */
#ifndef GPU_LUA_OPS_APPLY_H
#define GPU_LUA_OPS_APPLY_H

#include "lua/dispatch/ops.h"
#include "lua/kernel/plan.h"

typedef struct {
  gpu_op op;
  int last;    /* the stack index of the last operand; the operation may use what is above */
  int attempt; /* of the next launch */
} gpu_applying;

/* Puts the function's kernel in its place on the stack. `kind` is a static string; it and `result`,
 * which may be GPU_NO_TYPE, are as in lua/gpu/compiler/infer/applied.lua. */
void gpu_apply_begin(gpu_applying *self, lua_State *L, gpu_context *context, const char *kind,
                     gpu_type result, int last);

/* The plan for the values as they are now, which holds until something is allocated. With `built`
 * it can be launched. */
gpu_plan *gpu_apply_plan(const gpu_applying *self, bool built);

/* Queues the plan with the operation's arguments. False means that garbage has been collected, and
 * the plan and the arguments are needed again. */
bool gpu_apply_launch(gpu_applying *self, gpu_plan *plan, size_t groups);

#endif
