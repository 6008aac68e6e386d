/* The API of Lua 5.3 on LuaJIT. A whole number counts as an integer, a function's environment as
 * its last upvalue, and nothing can yield across a C function. */
#ifndef GPU_LUA_API_LUAJIT_H
#define GPU_LUA_API_LUAJIT_H

#include "lua/api/weak.h"

#include <lauxlib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t lua_Unsigned;
typedef intptr_t lua_KContext;

enum { LUA_OPADD, LUA_OPLT };

static inline int lua_absindex_(lua_State *L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : lua_gettop(L) + index + 1;
}

static inline bool gpu_lua_is_whole(double value) {
  return fabs(value) < 0x1p63 && (double)(int64_t)value == value && (value != 0 || !signbit(value));
}

static inline int lua_isinteger_(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER && gpu_lua_is_whole(lua_tonumber(L, index));
}

/* 2^63 is the nearest number to the greatest integer, and stands for it. */
static inline lua_Integer lua_tointegerx_(lua_State *L, int index, int *fits) {
  int is_number;
  double value = lua_tonumberx(L, index, &is_number);
  bool whole = is_number && fabs(value) < 0x1p63 && (double)(int64_t)value == value;
  if (fits) *fits = whole;
  return whole ? (int64_t)value : value == 0x1p63 ? INT64_MAX : value == -0x1p63 ? INT64_MIN : 0;
}

/* Raises for an integer that no number equals. */
void gpu_lua_push_large(lua_State *L, uint64_t bits, bool is_signed);

static inline void lua_pushinteger_(lua_State *L, lua_Integer value) {
  if (value >= -(INT64_C(1) << 53) && value <= INT64_C(1) << 53)
    lua_pushnumber(L, (double)value);
  else
    gpu_lua_push_large(L, (uint64_t)value, true);
}

static inline int lua_rawgeti_(lua_State *L, int table, lua_Integer key) {
  if (key == (int)key) {
    lua_rawgeti(L, table, (int)key);
  } else {
    table = lua_absindex_(L, table);
    lua_pushnumber(L, (double)key);
    lua_rawget(L, table);
  }
  return lua_type(L, -1);
}

static inline int lua_rawgetp_(lua_State *L, int table, const void *key) {
  table = lua_absindex_(L, table);
  lua_pushlightuserdata(L, (void *)key);
  lua_rawget(L, table);
  return lua_type(L, -1);
}

static inline void lua_rawsetp_(lua_State *L, int table, const void *key) {
  table = lua_absindex_(L, table);
  lua_pushlightuserdata(L, (void *)key);
  lua_insert(L, -2);
  lua_rawset(L, table);
}

static inline int lua_geti_(lua_State *L, int table, lua_Integer key) {
  table = lua_absindex_(L, table);
  lua_pushnumber(L, (double)key);
  lua_gettable(L, table);
  return lua_type(L, -1);
}

static inline size_t lua_rawlen_(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER ? 0 : lua_objlen(L, index);
}

static inline int lua_getfield_(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  return lua_type(L, -1);
}

static inline int lua_gettable_(lua_State *L, int table) {
  lua_gettable(L, table);
  return lua_type(L, -1);
}

static inline int lua_rawget_(lua_State *L, int table) {
  lua_rawget(L, table);
  return lua_type(L, -1);
}

static inline int luaL_getmetafield_(lua_State *L, int index, const char *name) {
  return luaL_getmetafield(L, index, name) ? lua_type(L, -1) : LUA_TNIL;
}

static inline const char *lua_pushstring_(lua_State *L, const char *text) {
  lua_pushstring(L, text);
  return lua_tostring(L, -1);
}

const char *gpu_lua_push_formatted(lua_State *L, const char *format, ...);
int gpu_lua_error(lua_State *L, const char *format, ...);
int gpu_lua_argument_error(lua_State *L, int position, const char *text);
const char *gpu_lua_to_text(lua_State *L, int index, size_t *length);
lua_Integer gpu_lua_check_integer(lua_State *L, int index);
lua_Integer gpu_lua_length(lua_State *L, int index);
void gpu_lua_rotate(lua_State *L, int index, int count);
const char *gpu_lua_get_upvalue(lua_State *L, int function, int number);
void *gpu_lua_upvalue_id(lua_State *L, int function, int number);

#define lua_absindex lua_absindex_
#define lua_isinteger lua_isinteger_
#define lua_tointegerx lua_tointegerx_
#define lua_tointeger(L, index) lua_tointegerx_(L, index, NULL)
#define lua_pushinteger lua_pushinteger_
#define lua_pushstring lua_pushstring_
#undef lua_pushliteral
#define lua_pushliteral lua_pushstring_
#define lua_rawgeti lua_rawgeti_
#define lua_rawseti(L, table, key) (lua_rawseti)(L, table, (int)(key))
#define lua_rawgetp lua_rawgetp_
#define lua_rawsetp lua_rawsetp_
#define lua_geti lua_geti_
#define lua_rawlen lua_rawlen_
#define lua_getfield lua_getfield_
#define lua_gettable lua_gettable_
#define lua_rawget lua_rawget_
#define luaL_getmetafield luaL_getmetafield_
#define lua_pushfstring gpu_lua_push_formatted
#define luaL_error gpu_lua_error
#define luaL_argerror gpu_lua_argument_error
#define luaL_tolstring gpu_lua_to_text
#define luaL_checkinteger gpu_lua_check_integer
#define luaL_optinteger(L, index, usual) luaL_opt(L, luaL_checkinteger, index, usual)
#define luaL_len gpu_lua_length
#define lua_rotate gpu_lua_rotate
#define lua_getupvalue gpu_lua_get_upvalue
#define lua_upvalueid gpu_lua_upvalue_id
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv
#define lua_pushglobaltable(L) lua_pushvalue(L, LUA_GLOBALSINDEX)
#define lua_pcallk(L, arguments, results, handler, context, resume)                                \
  lua_pcall(L, arguments, results, handler)

/* These three are used in one way each: to add numbers, to order them, and to set a chunk's
 * globals.
 */
#define lua_arith(L, add)                                                                          \
  (lua_pushnumber(L, lua_tonumber(L, -2) + lua_tonumber(L, -1)), lua_replace(L, -3), lua_pop(L, 1))
#define lua_compare(L, a, b, less) lua_lessthan(L, a, b)
#define lua_setupvalue(L, chunk, first) lua_setfenv(L, chunk)

#endif
