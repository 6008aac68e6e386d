/* Reads a Lua kernel's arguments and upvalues for one launch. */
#ifndef GPU_LUA_GATHER_H
#define GPU_LUA_GATHER_H

#include "lua/kernel/plan.h"

typedef enum { GPU_GATHER_MISMATCH, GPU_GATHER_NARROW, GPU_GATHER_WIDE } gpu_gathered;

/* Reads a launch's values into the plan's words and the state's `table_words`, unless their types
 * are not the plan's. `anchors` is a stack index. It runs no script and no finalizer. */
gpu_gathered gpu_lua_gather(lua_State *L, gpu_state *state, gpu_plan *plan, int anchors);

/* Pushes the value of a read that starts from an upvalue or a bound table, perhaps above others. */
static inline void gpu_lua_push_root(lua_State *L, const gpu_read *read, int anchors) {
  if (read->owner < 0)
    lua_pushvalue(L, GPU_CALL_FUNCTION);
  else
    lua_rawgeti(L, anchors, read->owner);
  if (read->step == GPU_STEP_UPVALUE) lua_getupvalue(L, -1, (int)read->index);
}

/* Pushes the value of a read of a field, and gives its type. */
static inline int gpu_lua_push_field(lua_State *L, int table, const gpu_read *read, int anchors) {
  if (read->key < 0) return lua_rawgeti(L, table, read->index);
  lua_rawgeti(L, anchors, read->key);
  return lua_rawget(L, table);
}

#endif
