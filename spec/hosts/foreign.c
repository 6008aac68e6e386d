/* Calls from Lua into a driver, so that a spec can do a host's own work. */
#include "embedding.h"

#include <dlfcn.h>
#include <string.h>

#define MOST_ARGUMENTS 10

typedef intptr_t word;

/* call(library, name, ...) takes integers, and strings and rooms by their address. In place
 * of the library and the name it also takes a function's address and nil. */
static int call(lua_State *L) {
  void *library = lua_isinteger(L, 1) ? NULL : dlopen(luaL_checkstring(L, 1), RTLD_NOW);
  void *function = library ? dlsym(library, luaL_checkstring(L, 2)) : (void *)lua_tointeger(L, 1);
  if (!function) return luaL_error(L, "%s", dlerror());
  word a[MOST_ARGUMENTS];
  for (int i = 0; i < MOST_ARGUMENTS; i++)
    a[i] = lua_type(L, i + 3) == LUA_TSTRING ? (word)lua_tostring(L, i + 3)
           : lua_isuserdata(L, i + 3)        ? (word)lua_touserdata(L, i + 3)
                                             : (word)luaL_optinteger(L, i + 3, 0);
  lua_pushinteger(L,
                  ((word(*)(word, word, word, word, word, word, word, word, word, word))function)(
                      a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]));
  return 1;
}

/* Zeroed bytes for a driver to write. */
static int room(lua_State *L) {
  size_t size = luaL_checkinteger(L, 1);
  memset(lua_newuserdatauv(L, size, 0), 0, size);
  return 1;
}

/* The bytes of a room, or so many at an address. */
static int bytes(lua_State *L) {
  if (lua_isinteger(L, 1))
    lua_pushlstring(L, (const char *)lua_tointeger(L, 1), luaL_checkinteger(L, 2));
  else
    lua_pushlstring(L, lua_touserdata(L, 1), lua_rawlen(L, 1));
  return 1;
}

const luaL_Reg foreign_functions[] = {
    {"call", call}, {"room", room}, {"bytes", bytes}, {NULL, NULL}};
