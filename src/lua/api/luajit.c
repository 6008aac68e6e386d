#include <lua.h>

#if LUA_VERSION_NUM == 501

#include "lua/api/luajit.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void push_list(lua_State *L, const char *format, va_list arguments) {
  luaL_Buffer text;
  char number[32];
  luaL_buffinit(L, &text);
  for (; *format; format++) {
    const char *piece = number;
    if (*format != '%') {
      luaL_addchar(&text, *format);
      continue;
    }
    switch (*++format) {
    case 's': piece = va_arg(arguments, const char *); break;
    case 'd': snprintf(number, sizeof number, "%d", va_arg(arguments, int)); break;
    case 'I':
      snprintf(number, sizeof number, "%" PRId64, (int64_t)va_arg(arguments, lua_Integer));
      break;
    case 'f': snprintf(number, sizeof number, "%.14g", va_arg(arguments, double)); break;
    case 'p': snprintf(number, sizeof number, "%p", va_arg(arguments, void *)); break;
    default:
      snprintf(number, sizeof number, "%c", *format == 'c' ? va_arg(arguments, int) : *format);
    }
    luaL_addstring(&text, piece ? piece : "(null)");
  }
  luaL_pushresult(&text);
}

const char *gpu_lua_push_formatted(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  push_list(L, format, arguments);
  va_end(arguments);
  return lua_tostring(L, -1);
}

int gpu_lua_error(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  luaL_where(L, 1);
  push_list(L, format, arguments);
  va_end(arguments);
  lua_concat(L, 2);
  return lua_error(L);
}

/* Pushes the name that the running function has in the module, or "?". */
static const char *push_own_name(lua_State *L, lua_Debug *call) {
  lua_getinfo(L, "f", call);
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  if (lua_istable(L, -1) && lua_getfield(L, -1, "gpu") == LUA_TTABLE)
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (lua_rawequal(L, -1, -5) && lua_type(L, -2) == LUA_TSTRING)
        return lua_pushfstring(L, "gpu.%s", lua_tostring(L, -2));
  return lua_pushliteral(L, "?");
}

int gpu_lua_argument_error(lua_State *L, int position, const char *text) {
  lua_Debug call = {.name = "?", .namewhat = ""};
  if (lua_getstack(L, 0, &call)) lua_getinfo(L, "n", &call);
  const char *name = call.name ? call.name : push_own_name(L, &call);
  if (strcmp(call.namewhat, "method") == 0 && --position == 0)
    return luaL_error(L, "calling '%s' on bad self (%s)", name, text);
  return luaL_error(L, "bad argument #%d to '%s' (%s)", position, name, text);
}

void gpu_lua_push_large(lua_State *L, uint64_t bits, bool is_signed) {
  bool negative = is_signed && (int64_t)bits < 0;
  uint64_t magnitude = negative ? -bits : bits;
  double nearest = (double)magnitude;
  if (nearest >= 0x1p64 || (uint64_t)nearest != magnitude) {
    char digits[24];
    snprintf(digits, sizeof digits, "%s%" PRIu64, negative ? "-" : "", magnitude);
    luaL_error(L,
               "gpu: not supported: no number of LuaJIT's equals %s; read the buffer into an FFI "
               "array, or convert it to f64",
               digits);
  }
  lua_pushnumber(L, negative ? -nearest : nearest);
}

const char *gpu_lua_to_text(lua_State *L, int index, size_t *length) {
  index = lua_absindex(L, index);
  if (luaL_callmeta(L, index, "__tostring")) return luaL_checklstring(L, -1, length);
  if (lua_isstring(L, index))
    lua_pushvalue(L, index);
  else if (lua_isnil(L, index))
    lua_pushliteral(L, "nil");
  else if (lua_isboolean(L, index))
    lua_pushstring(L, lua_toboolean(L, index) ? "true" : "false");
  else
    lua_pushfstring(L, "%s: %p", luaL_typename(L, index), lua_topointer(L, index));
  return lua_tolstring(L, -1, length);
}

lua_Integer gpu_lua_check_integer(lua_State *L, int index) {
  int fits;
  lua_Integer value = lua_tointegerx(L, index, &fits);
  if (fits) return value;
  if (!lua_isnumber(L, index)) return luaL_typerror(L, index, "number");
  return luaL_argerror(L, index, "number has no integer representation");
}

lua_Integer gpu_lua_length(lua_State *L, int index) {
  if (!luaL_callmeta(L, index, "__len")) return (lua_Integer)lua_objlen(L, index);
  int fits;
  lua_Integer length = lua_tointegerx(L, -1, &fits);
  if (!fits) luaL_error(L, "object length is not an integer");
  lua_pop(L, 1);
  return length;
}

void gpu_lua_rotate(lua_State *L, int index, int count) {
  index = lua_absindex(L, index);
  if (count < 0) count += lua_gettop(L) - index + 1;
  while (count-- > 0) lua_insert(L, index);
}

#undef lua_getupvalue
#undef lua_upvalueid

const char *gpu_lua_get_upvalue(lua_State *L, int function, int number) {
  const char *name = lua_getupvalue(L, function, number);
  if (name || lua_iscfunction(L, function)) return name;
  if (number > 1 && !lua_getupvalue(L, function, number - 1)) return NULL;
  if (number > 1) lua_pop(L, 1);
  lua_getfenv(L, function);
  return "_ENV";
}

void *gpu_lua_upvalue_id(lua_State *L, int function, int number) {
  bool is_own = lua_getupvalue(L, function, number) != NULL;
  if (!is_own) lua_getfenv(L, function);
  void *id = is_own ? NULL : (void *)lua_topointer(L, -1);
  lua_pop(L, 1);
  return is_own ? lua_upvalueid(L, function, number) : id;
}

#endif
