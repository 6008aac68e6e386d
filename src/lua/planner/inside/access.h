/* The script's state and the planner may belong to different Luas, and a file is compiled for one.
 * So code that moves values between them reaches each through a table of its functions. */
#ifndef GPU_LUA_PLANNER_ACCESS_H
#define GPU_LUA_PLANNER_ACCESS_H

#include "lua/state.h"

/* X(result, name, parameters, body) */
#define GPU_ACCESS_FUNCTIONS(X)                                                                    \
  X(int, top, (lua_State * L), return lua_gettop(L))                                               \
  X(void, set_top, (lua_State * L, int i), lua_settop(L, i))                                       \
  X(bool, has_room, (lua_State * L, int count), return lua_checkstack(L, count))                   \
  X(void, fail, (lua_State * L), luaL_error(L, "not enough memory"))                               \
  X(int, type, (lua_State * L, int i), return lua_type(L, i))                                      \
  X(const char *, type_name, (lua_State * L, int i), return luaL_typename(L, i))                   \
  X(bool, is_integer, (lua_State * L, int i), return lua_isinteger(L, i))                          \
  X(bool, boolean, (lua_State * L, int i), return lua_toboolean(L, i))                             \
  X(int64_t, integer, (lua_State * L, int i), return lua_tointeger(L, i))                          \
  X(double, number, (lua_State * L, int i), return lua_tonumber(L, i))                             \
  X(const char *, text, (lua_State * L, int i), return lua_tostring(L, i))                         \
  X(size_t, length, (lua_State * L, int i), return lua_rawlen(L, i))                               \
  X(const void *, pointer, (lua_State * L, int i), return lua_topointer(L, i))                     \
  X(uintptr_t, builtin, (lua_State * L, int i), return gpu_lua_builtin(L, i))                      \
  X(void *, test, (lua_State * L, const gpu_state *state, int i, gpu_slot type),                   \
    return gpu_lua_test(L, state, i, type))                                                        \
  X(bool, next, (lua_State * L, int i), return lua_next(L, i))                                     \
  X(void, get_element, (lua_State * L, int i, int64_t key), lua_rawgeti(L, i, key))                \
  X(int, get_pointed, (lua_State * L, int i, const void *key), return lua_rawgetp(L, i, key))      \
  X(bool, get_metatable, (lua_State * L, int i), return lua_getmetatable(L, i))                    \
  X(void *, get_upvalue, (lua_State * L, int i, int n),                                            \
    return lua_getupvalue(L, i, n) ? lua_upvalueid(L, i, n) : NULL)                                \
  X(void, set, (lua_State * L, int i), lua_rawset(L, i))                                           \
  X(void, set_pointed, (lua_State * L, int i, const void *key), lua_rawsetp(L, i, key))            \
  X(void, remove, (lua_State * L, int i), lua_remove(L, i))                                        \
  X(void, push_value, (lua_State * L, int i), lua_pushvalue(L, i))                                 \
  X(void, push_nil, (lua_State * L), lua_pushnil(L))                                               \
  X(void, push_boolean, (lua_State * L, bool value), lua_pushboolean(L, value))                    \
  X(void, push_integer, (lua_State * L, int64_t value),                                            \
    GPU_LUAJIT ? lua_pushnumber(L, (double)value) : lua_pushinteger(L, value))                     \
  X(void, push_number, (lua_State * L, double value), lua_pushnumber(L, value))                    \
  X(void, push_text, (lua_State * L, const char *s, size_t size), lua_pushlstring(L, s, size))     \
  X(void, push_pointer, (lua_State * L, const void *p), lua_pushlightuserdata(L, (void *)p))       \
  X(void, push_table, (lua_State * L), lua_newtable(L))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPU_ACCESS_FIELD(result, name, parameters, body) result(*name) parameters;
#define GPU_ACCESS_BODY(result, name, parameters, body)                                            \
  static result access_##name parameters {                                                         \
    body;                                                                                          \
  }
#define GPU_ACCESS_ENTRY(result, name, parameters, body) access_##name,
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
  GPU_ACCESS_FUNCTIONS(GPU_ACCESS_FIELD)
} gpu_access;

/* Defines the table for the Lua of this file. */
#define GPU_DEFINE_ACCESS(name)                                                                    \
  GPU_ACCESS_FUNCTIONS(GPU_ACCESS_BODY)                                                            \
  const gpu_access name = {GPU_ACCESS_FUNCTIONS(GPU_ACCESS_ENTRY)}

extern const gpu_access gpu_script_access, gpu_planner_access;

#endif
