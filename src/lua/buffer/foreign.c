#include "lua/buffer/foreign.h"

#include <string.h>

#define CDATA 10 /* LuaJIT's type of FFI values */

/* Pushes what a function of the FFI library gives for the value. */
static void ask_ffi(lua_State *L, const char *function, int index) {
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  luaL_argcheck(L, lua_getfield(L, -1, "ffi") == LUA_TTABLE, index, "an FFI array expected");
  lua_getfield(L, -1, function);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
}

static void ask_data(lua_State *L, const char *method, int index) {
  lua_getfield(L, index, method);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
}

bool gpu_lua_test_foreign(lua_State *L, const gpu_state *state, int index, void **bytes,
                          size_t *size) {
  int top = lua_gettop(L), type = GPU_LUAJIT ? lua_type(L, index) : LUA_TNONE;
  if (type != CDATA && (type != LUA_TUSERDATA || !luaL_getmetafield(L, index, "getPointer")))
    return false;
  gpu_lua_forbid(L, state->limited, "FFI arrays and Data objects");
  if (type == CDATA) {
    ask_ffi(L, "typeof", index);
    const char *name = luaL_tolstring(L, -1, NULL);
    if (!strstr(name, "]>") || strpbrk(name, "*&"))
      gpu_lua_bad_argument(L, index, "an FFI array expected, which knows its size; got %s", name);
    *bytes = (void *)lua_topointer(L, index);
    ask_ffi(L, "sizeof", index);
  } else {
    ask_data(L, "getPointer", index);
    *bytes = lua_touserdata(L, -1);
    ask_data(L, "getSize", index);
  }
  *size = (size_t)lua_tointeger(L, -1);
  lua_settop(L, top);
  return true;
}
