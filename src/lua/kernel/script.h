/* The compiler's view of a script's values. They wait on the stack of a thread that never runs: the
 * kernel's function, then its arguments, then each object that the compiler has come to. A handle
 * is a position there. Looking is raw, and never allocates an object in the script's state, so it
 * cannot raise there or run a finalizer. script.c is compiled for the planner's Lua. */
#ifndef GPU_LUA_SCRIPT_H
#define GPU_LUA_SCRIPT_H

#include "lua/state.h"

typedef struct {
  lua_State *values;
  gpu_state *state;
} gpu_script;

/* Lists the script's C functions that a kernel can call. */
typedef void (*gpu_intrinsics)(gpu_builtin_note note, void *data);

/* Adds the functions that take a `gpu_script *` to gpu.native, the table on top. */
void gpu_script_add_natives(lua_State *planner, gpu_intrinsics list_intrinsics);

#endif
