/* gpu.group, gpu.atomic and gpu.randomseed, as a script that calls them meets them. In a kernel the
 * compiler puts device code in place of the first two. */
#include "lua/planner/intrinsics.h"

static int outside(lua_State *L, const char *name) {
  gpu_lua_fail(L, GPU_NOT_ALLOWED, "gpu.group.%s has a meaning only in a running kernel", name);
}

static int group_id(lua_State *L) {
  return outside(L, "id");
}

static int group_index(lua_State *L) {
  return outside(L, "index");
}

static int group_size(lua_State *L) {
  return outside(L, "size");
}

static int group_shared(lua_State *L) {
  return outside(L, "shared");
}

static int group_barrier(lua_State *L) {
  return outside(L, "barrier");
}

/* Leaves the element on top, after the `count` numbers that follow the index. */
static void push_old(lua_State *L, int count) {
  if (!lua_istable(L, 1) && lua_type(L, 1) != LUA_TUSERDATA)
    luaL_typeerror(L, 1, "buffer or table");
  for (int index = 2; index <= 2 + count; index++) luaL_checktype(L, index, LUA_TNUMBER);
  lua_settop(L, 2 + count);
  lua_pushvalue(L, 2);
  luaL_argcheck(L, lua_gettable(L, 1) == LUA_TNUMBER, 2, "there is no number at this index");
}

static int store_if(lua_State *L, bool wanted, int value) {
  if (!wanted) return 1;
  lua_pushvalue(L, 2);
  lua_pushvalue(L, value);
  lua_settable(L, 1);
  return 1;
}

static int add(lua_State *L) {
  push_old(L, 1);
  lua_pushvalue(L, 4);
  lua_pushvalue(L, 3);
  lua_arith(L, LUA_OPADD);
  lua_replace(L, 3);
  return store_if(L, true, 3);
}

static int least(lua_State *L) {
  push_old(L, 1);
  return store_if(L, lua_compare(L, 3, 4, LUA_OPLT), 3);
}

static int most(lua_State *L) {
  push_old(L, 1);
  return store_if(L, lua_compare(L, 4, 3, LUA_OPLT), 3);
}

static int exchange(lua_State *L) {
  push_old(L, 1);
  return store_if(L, true, 3);
}

static int compare_exchange(lua_State *L) {
  push_old(L, 2);
  return store_if(L, lua_rawequal(L, 3, 5), 4);
}

static const luaL_Reg group_functions[] = {{"id", group_id},           {"index", group_index},
                                           {"size", group_size},       {"shared", group_shared},
                                           {"barrier", group_barrier}, {NULL, NULL}};

static const luaL_Reg atomic_functions[] = {{"add", add},
                                            {"min", least},
                                            {"max", most},
                                            {"exchange", exchange},
                                            {"compare_exchange", compare_exchange},
                                            {NULL, NULL}};

int gpu_lua_identity(lua_State *L) {
  lua_settop(L, 1);
  return 1;
}

static int set_seed(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  if (gpu_session_recording(&state->session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a recording cannot set the seed; set it before the replay");
  state->session.seed = (uint64_t)luaL_checkinteger(L, 1);
  state->session.draws = 0;
  return 0;
}

void gpu_lua_set_intrinsics(lua_State *L, gpu_state *state) {
  static const luaL_Reg functions[] = {{"randomseed", set_seed}, {NULL, NULL}};
  gpu_lua_set_functions(L, state, functions);
  lua_newtable(L);
  luaL_setfuncs(L, group_functions, 0);
  lua_setfield(L, -2, "group");
  lua_newtable(L);
  luaL_setfuncs(L, atomic_functions, 0);
  lua_setfield(L, -2, "atomic");
}

void gpu_lua_list_intrinsics(gpu_builtin_note note, void *data) {
  for (const luaL_Reg *each = group_functions; each->name; each++)
    note("gpu.group.", each->name, (uintptr_t)each->func, data);
  for (const luaL_Reg *each = atomic_functions; each->name; each++)
    note("gpu.atomic.", each->name, (uintptr_t)each->func, data);
  note("gpu.", "identity", (uintptr_t)gpu_lua_identity, data);
}
