#include "lua/complex.h"

#include <math.h>
#include <string.h>

void gpu_lua_push_complex(lua_State *L, const gpu_state *state, gpu_complex value) {
  *(gpu_complex *)gpu_lua_new(L, state, GPU_SLOT_COMPLEX, sizeof value, 0) = value;
}

static const gpu_complex *check_self(lua_State *L) {
  return gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_COMPLEX);
}

static int get(lua_State *L) {
  const gpu_complex *z = check_self(L);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  lua_settop(L, 2);
  if (lua_rawlen(L, 2) == 2 && (strcmp(key, "re") == 0 || strcmp(key, "im") == 0))
    lua_pushnumber(L, key[0] == 'r' ? z->re : z->im);
  else
    lua_rawget(L, lua_upvalueindex(2));
  return 1;
}

static int set(lua_State *L) {
  return luaL_error(L, "a complex number cannot be changed; make another with gpu.complex");
}

static int equal(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const gpu_complex *a = gpu_lua_test_complex(L, state, 1), *b = gpu_lua_test_complex(L, state, 2);
  lua_pushboolean(L, a && b && a->re == b->re && a->im == b->im);
  return 1;
}

static const char *push_part(lua_State *L, double part) {
  return isnan(part) ? lua_pushliteral(L, "nan") : lua_pushfstring(L, "%f", part);
}

static int to_string(lua_State *L) {
  const gpu_complex *z = check_self(L);
  const char *re = push_part(L, z->re), *im = push_part(L, z->im);
  lua_pushfstring(L, "%s%s%si", re, im[0] == '-' ? "" : "+", im);
  return 1;
}

void gpu_lua_define_complex(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__index", get},
                                         {"__newindex", set},
                                         {"__eq", equal},
                                         {"__tostring", to_string},
                                         {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_COMPLEX, "complex", metamethods, NULL);
}
