/* What function.c, the type of a Lua kernel, needs of variants.c, which keeps its plans. */
#ifndef GPU_LUA_VARIANTS_H
#define GPU_LUA_VARIANTS_H

#include "lua/kernel/plan.h"

/* Its user values. A kernel that an operation applies keeps the operation in place of a closure. */
enum {
  GPU_FUNCTION_CLOSURE = 1,
  GPU_FUNCTION_OPERATION = GPU_FUNCTION_CLOSURE,
  GPU_FUNCTION_PLANS,  /* and, as keys, the warnings that it has logged */
  GPU_FUNCTION_GLOBALS /* see globals.c */
};

typedef struct {
  gpu_program origin;
  gpu_plan *plans; /* the latest used first; the table GPU_FUNCTION_PLANS keeps them alive */
  char name[128], real[4];
  bool exact, checked, applied;
  bool asks; /* it takes globals from an __index function */
} gpu_lua_function;

typedef struct {
  lua_State *L;
  gpu_state *state;
  gpu_lua_function *kernel;
  int top;
  gpu_launch given, launch;
  bool has_items, wide;
} gpu_function_call;

/* The plan for this launch, with its words gathered and `self->launch` shaped. */
gpu_plan *gpu_lua_choose_variant(gpu_function_call *self);

/* It can run finalizers, so the plan must be chosen again. */
void gpu_lua_build_variant(const gpu_function_call *self, const gpu_plan *plan);

/* One of the plans of the kernel at GPU_CALL_KERNEL. */
void gpu_lua_push_variant(lua_State *L, const gpu_plan *plan);

/* For the table on top. `mode` is as for __mode. */
void gpu_lua_make_weak(lua_State *L, const char *mode);

/* globals.c: if the compiler's result, on top, asks for a global, replaces it with an answer in the
 * request below it. This runs the script's metamethod. */
bool gpu_lua_answer(const gpu_function_call *call, lua_State *values);

/* warnings.c: logs one warning if any is due. That can run the script, so then the plan must be
 * chosen again. */
bool gpu_lua_warn(const gpu_function_call *call, gpu_plan *plan);

#endif
