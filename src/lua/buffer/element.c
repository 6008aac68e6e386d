#include "lua/buffer/element.h"

void gpu_lua_push_element(lua_State *L, gpu_type type, const void *element) {
  if (gpu_type_is_float(type))
    lua_pushnumber(L, gpu_read_float(type, element));
  else if (type == GPU_BOOL)
    lua_pushboolean(L, gpu_read_integer(type, element) != 0);
  else if (gpu_type_is_complex(type))
    gpu_lua_push_complex(L, gpu_lua_any_state(L), gpu_read_complex(type, element));
#if GPU_LUAJIT
  else if (type == GPU_U64)
    gpu_lua_push_large(L, (uint64_t)gpu_read_integer(type, element), false);
#endif
  else
    lua_pushinteger(L, gpu_read_integer(type, element));
}

GPU_RARE const char *gpu_lua_push_misfit(lua_State *L, int index, gpu_type type,
                                         const char *place) {
  bool is_complex =
      gpu_type_is_complex(type) && gpu_lua_test_complex(L, gpu_lua_any_state(L), index);
  if (type == GPU_BOOL || (lua_type(L, index) != LUA_TNUMBER && !is_complex))
    return lua_pushfstring(L, "%s expected%s, got %s", type == GPU_BOOL ? "boolean" : "number",
                           place, gpu_lua_type_name(L, index));
  return lua_pushfstring(L, "%s cannot hold %s%s", gpu_type_names[type],
                         luaL_tolstring(L, index, NULL), place);
}
