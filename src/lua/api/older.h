/* What Lua 5.3 and LuaJIT lack. A userdata's values are kept in a table, and nothing is closed
 * before the collector finds it. */
#ifndef GPU_LUA_API_OLDER_H
#define GPU_LUA_API_OLDER_H

#include <lauxlib.h>

#define LUA_GNAME "_G"
#define luaL_pushfail(L) lua_pushnil(L)
#define lua_toclose(L, index) ((void)0)
#define lua_gc(L, ...) GPU_LUA_GC(L, __VA_ARGS__, 0, 0)
#define GPU_LUA_GC(L, what, data, ...) (lua_gc)(L, what, (int)(data))
#define luaL_argexpected(L, condition, index, name)                                                \
  ((void)((condition) || luaL_typeerror(L, index, name)))
#define luaL_typeerror gpu_lua_type_error
#define lua_newuserdatauv gpu_lua_new_userdata
#define lua_getiuservalue gpu_lua_get_value
#define lua_setiuservalue gpu_lua_set_value

static inline int gpu_lua_type_error(lua_State *L, int index, const char *expected) {
  index = lua_absindex(L, index);
  const char *got = luaL_typename(L, index);
  if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING) got = lua_tostring(L, -1);
  return luaL_argerror(L, index, lua_pushfstring(L, "%s expected, got %s", expected, got));
}

static inline void *gpu_lua_new_userdata(lua_State *L, size_t size, int values) {
  void *memory = lua_newuserdata(L, size);
  if (values == 0) return memory;
  lua_createtable(L, values, 0);
  lua_setuservalue(L, -2);
  return memory;
}

static inline int gpu_lua_get_value(lua_State *L, int index, int number) {
  lua_getuservalue(L, index);
  int type = lua_rawgeti(L, -1, number);
  lua_replace(L, -2);
  return type;
}

static inline void gpu_lua_set_value(lua_State *L, int index, int number) {
  lua_getuservalue(L, index);
  lua_insert(L, -2);
  lua_rawseti(L, -2, number);
  lua_pop(L, 1);
}

#endif
