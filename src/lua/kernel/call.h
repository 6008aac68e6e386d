/* A kernel that is made from a Lua function, and one call of it while that is on the stack. */
#ifndef GPU_LUA_CALL_H
#define GPU_LUA_CALL_H

#include "lua/kernel/plan.h"

/* A kernel's user values. A kernel that an operation applies keeps the operation in place of a
 * closure. */
enum {
  GPU_FUNCTION_CLOSURE = 1,
  GPU_FUNCTION_OPERATION = GPU_FUNCTION_CLOSURE,
  GPU_FUNCTION_PLANS,  /* and, as keys, the warnings that it has logged */
  GPU_FUNCTION_GLOBALS /* see globals.h */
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
  int rank; /* of the size. Past 3, `given` has one dimension for all its `lengths`. */
  size_t lengths[GPU_MAX_RANK];
} gpu_function_call;

/* One of the plans of the kernel at GPU_CALL_KERNEL. */
void gpu_lua_push_variant(lua_State *L, const gpu_plan *plan);

#endif
