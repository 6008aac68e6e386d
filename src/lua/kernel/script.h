/* The compiler's view of a script's values. They wait on the stack of a thread that never runs: the
 * kernel's function, then its arguments, then each object that the compiler has come to. A handle
 * is a position there. Looking is raw, and never allocates an object in the script's state, so it
 * cannot raise there or run a finalizer. */
#ifndef GPU_LUA_SCRIPT_H
#define GPU_LUA_SCRIPT_H

#include "lua/state.h"

typedef struct {
  lua_State *values;
  const gpu_state *state;
} gpu_script;

/* Adds the functions that take a `gpu_script *` to gpu.native, the table on top. */
void gpu_script_add_natives(lua_State *planner);

#endif
