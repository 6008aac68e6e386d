#include "lua/kernel/globals.h"

enum { UPVALUE = 1, FIRST_NAME };

/* Pushes the global that is named on top, and sets it in the table at `globals`. The owner at
 * `owner` is `true` for the function that an operation is applying. */
static void fetch(lua_State *L, int owner, int globals) {
  int name = lua_gettop(L);
  lua_rawgeti(L, globals, UPVALUE);
  lua_getupvalue(L, lua_isfunction(L, owner) ? owner : GPU_CALL_FUNCTION,
                 (int)lua_tointeger(L, -1));
  lua_pushvalue(L, name);
  lua_gettable(L, -2);
  lua_pushvalue(L, name);
  lua_pushvalue(L, -2);
  lua_rawset(L, globals);
  lua_replace(L, name + 1);
  lua_pop(L, 1);
}

GPU_RARE void gpu_lua_fetch_globals(lua_State *L) {
  if (!((const gpu_lua_function *)lua_touserdata(L, GPU_CALL_KERNEL))->asks) return;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_GLOBALS);
  int all = lua_gettop(L), owner = all + 1, globals = all + 2;
  for (lua_pushnil(L); lua_next(L, all); lua_settop(L, owner))
    for (int i = FIRST_NAME; lua_rawgeti(L, globals, i) != LUA_TNIL; i++, lua_settop(L, globals))
      fetch(L, owner, globals);
  lua_pop(L, 1);
}

/* Pushes the table for the owner at `owner`. Nothing here keeps the script's values alive. */
static void push_globals(lua_State *L, int owner) {
  if (lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_GLOBALS) == LUA_TNIL) {
    lua_newtable(L);
    gpu_lua_make_weak(L, "k");
    lua_copy(L, -1, -2);
    lua_setiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_GLOBALS);
  }
  lua_pushvalue(L, owner);
  if (lua_rawget(L, -2) == LUA_TNIL) {
    lua_pushvalue(L, owner);
    lua_newtable(L);
    gpu_lua_make_weak(L, "v");
    lua_copy(L, -1, -3);
    lua_rawset(L, -4);
  }
  lua_replace(L, -2);
}

static void add_name(lua_State *L, int globals, int name) {
  int i = FIRST_NAME;
  for (; lua_rawgeti(L, globals, i) != LUA_TNIL && !lua_rawequal(L, -1, name); i++) lua_pop(L, 1);
  lua_copy(L, name, -1);
  lua_rawseti(L, globals, i);
}

bool gpu_lua_answer(const gpu_function_call *call, lua_State *values) {
  lua_State *L = call->L;
  int result = lua_gettop(L), question = result + 1, owner = result + 2, globals = result + 3;
  if (lua_getfield(L, result, "ask") == LUA_TNIL) {
    lua_pop(L, 1);
    return false;
  }
  if (!lua_checkstack(values, 2)) gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  if (lua_getfield(L, result, "owner") == LUA_TNIL) {
    lua_pushboolean(L, true);
  } else {
    lua_pushvalue(values, (int)lua_tointeger(L, owner));
    lua_xmove(values, L, 1);
  }
  lua_replace(L, owner);
  push_globals(L, owner);
  lua_getfield(L, result, "upvalue");
  lua_rawseti(L, globals, UPVALUE);
  lua_getfield(L, result, "key");
  fetch(L, owner, globals);
  add_name(L, globals, globals + 1);
  call->kernel->asks = true;
  lua_pushvalue(L, globals);
  lua_xmove(L, values, 2);
  lua_getfield(L, result - 1, "answers");
  gpu_lua_set_integer(L, lua_tostring(L, question), (uint64_t)lua_gettop(values) - 1);
  lua_settop(L, result - 1);
  return true;
}
