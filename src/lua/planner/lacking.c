#include "lua/planner/lacking.h"

#include <math.h>

static int type_of_number(lua_State *L) {
  bool is_number = lua_type(L, 1) == LUA_TNUMBER;
  lua_pushstring(L, !is_number ? NULL : lua_isinteger(L, 1) ? "integer" : "float");
  return 1;
}

static int to_integer(lua_State *L) {
  int fits;
  lua_Integer value = lua_tointegerx(L, 1, &fits);
  if (fits)
    lua_pushinteger(L, value);
  else
    lua_pushnil(L);
  return 1;
}

static int is_below(lua_State *L) {
  lua_pushboolean(L, (uint64_t)luaL_checkinteger(L, 1) < (uint64_t)luaL_checkinteger(L, 2));
  return 1;
}

static bool try_metamethod(lua_State *L, const char *event) {
  if (luaL_getmetafield(L, 1, event) == LUA_TNIL && luaL_getmetafield(L, 2, event) == LUA_TNIL)
    return false;
  lua_insert(L, 1);
  lua_call(L, 2, 1);
  return true;
}

static uint64_t shift(uint64_t bits, int64_t left) {
  return left <= -64 || left >= 64 ? 0 : left < 0 ? bits >> -left : bits << left;
}

#define BITWISE(name, result)                                                                      \
  static int name(lua_State *L) {                                                                  \
    if (try_metamethod(L, "__" #name)) return 1;                                                   \
    uint64_t a = (uint64_t)luaL_checkinteger(L, 1), b = (uint64_t)luaL_checkinteger(L, 2);         \
    lua_pushinteger(L, (lua_Integer)(result));                                                     \
    return 1;                                                                                      \
  }
BITWISE(band, a &b)
BITWISE(bor, a | b)
BITWISE(bxor, a ^ b)
BITWISE(bnot, ((void)b, ~a))
BITWISE(shl, shift(a, (int64_t)b))
BITWISE(shr, shift(a, -(int64_t)b))

static int divide(lua_State *L) {
  if (try_metamethod(L, "__idiv")) return 1;
  lua_pushnumber(L, floor(luaL_checknumber(L, 1) / luaL_checknumber(L, 2)) + 0.0);
  return 1;
}

void gpu_lacking_add_math(lua_State *L) {
  static const luaL_Reg functions[] = {{"type", type_of_number},
                                       {"tointeger", to_integer},
                                       {"ult", is_below},
                                       {"__idiv", divide},
                                       {"__band", band},
                                       {"__bor", bor},
                                       {"__bxor", bxor},
                                       {"__bnot", bnot},
                                       {"__shl", shl},
                                       {"__shr", shr},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushnumber(L, 0x1p63);
  lua_setfield(L, -2, "maxinteger");
  lua_pushnumber(L, -0x1p63);
  lua_setfield(L, -2, "mininteger");
}

static int unpack(lua_State *L) {
  lua_Integer first = luaL_optinteger(L, 2, 1);
  lua_Integer last = lua_isnoneornil(L, 3) ? luaL_len(L, 1) : lua_tointeger(L, 3);
  int count = last < first ? 0 : (int)(last - first + 1);
  luaL_checkstack(L, count + 1, "too many results to unpack");
  for (lua_Integer index = first; index <= last; index++) lua_geti(L, 1, index);
  return count;
}

static int pack(lua_State *L) {
  int count = lua_gettop(L);
  lua_createtable(L, count, 1);
  lua_insert(L, 1);
  for (int index = count; index >= 1; index--) lua_rawseti(L, 1, index);
  gpu_lua_set_integer(L, "n", (uint64_t)count);
  return 1;
}

static int move(lua_State *L) {
  lua_Integer first = lua_tointeger(L, 2), last = lua_tointeger(L, 3), to = lua_tointeger(L, 4);
  int target = lua_isnoneornil(L, 5) ? 1 : 5;
  bool backwards = to > first && lua_rawequal(L, 1, target);
  for (lua_Integer done = 0; done <= last - first; done++) {
    lua_Integer offset = backwards ? last - first - done : done;
    lua_geti(L, 1, first + offset);
    lua_rawseti(L, target, to + offset);
  }
  lua_pushvalue(L, target);
  return 1;
}

void gpu_lacking_add_table(lua_State *L) {
  luaL_setfuncs(
      L, (const luaL_Reg[]){{"unpack", unpack}, {"pack", pack}, {"move", move}, {NULL, NULL}}, 0);
}
