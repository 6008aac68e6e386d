#include "lua/kernel/prototype.h"

#define MOST_KEPT 1024

/* The state's table has closures as its weak keys, and dumps, which stay since they are strings. */

static void push_dump(lua_State *L, gpu_state *state, int index) {
  lua_pushvalue(L, index);
  gpu_lua_dump(L, &state->bytecode);
  lua_pop(L, 1);
  if (state->bytecode.failed) gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  lua_pushlstring(L, state->bytecode.data, state->bytecode.size);
}

/* Pushes the state's table and a number that no function has had. */
static void push_new_number(lua_State *L, gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_PROTOTYPES);
  lua_Integer number = ++state->prototypes;
  if (number % MOST_KEPT == 0) {
    lua_pop(L, 1);
    gpu_lua_forget_prototypes(L, state);
    gpu_lua_push_slot(L, state, GPU_SLOT_PROTOTYPES);
  }
  lua_pushinteger(L, number);
}

void gpu_lua_forget_prototypes(lua_State *L, gpu_state *state) {
  lua_newtable(L);
  gpu_lua_make_weak(L, "k");
  gpu_lua_set_slot(L, state, GPU_SLOT_PROTOTYPES);
}

void gpu_lua_push_prototype(lua_State *L, gpu_state *state, int index) {
  uintptr_t builtin = gpu_lua_builtin(L, index);
  if (builtin) {
    lua_pushinteger(L, -(lua_Integer)builtin);
    return;
  }
  index = lua_absindex(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int known = lua_gettop(L) + 1, dump = known + 1;
  gpu_lua_push_slot(L, state, GPU_SLOT_PROTOTYPES);
  lua_pushvalue(L, index);
  if (lua_rawget(L, known) == LUA_TNIL) {
    lua_pop(L, 1);
    push_dump(L, state, index);
    lua_pushvalue(L, dump);
    if (lua_rawget(L, known) == LUA_TNIL) {
      push_new_number(L, state);
      lua_copy(L, -2, known);
      lua_pushvalue(L, dump);
      lua_pushvalue(L, -2);
      lua_rawset(L, known);
    }
    lua_pushvalue(L, index);
    lua_pushvalue(L, -2);
    lua_rawset(L, known);
  }
  lua_replace(L, known);
  lua_settop(L, known);
}
