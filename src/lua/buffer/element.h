/* Between one element and a Lua value. */
#ifndef GPU_LUA_BUFFER_ELEMENT_H
#define GPU_LUA_BUFFER_ELEMENT_H

#include "lua/buffer/buffer.h"

void gpu_lua_push_element(lua_State *L, gpu_type type, const void *element);

/* Stores the value at `index` in an element, or returns false. */
static inline bool gpu_lua_to_element(lua_State *L, int index, gpu_type type, void *element) {
  if (type == GPU_BOOL)
    return lua_isboolean(L, index) && gpu_write_integer(type, element, lua_toboolean(L, index));
  if (lua_isinteger(L, index)) return gpu_write_integer(type, element, lua_tointeger(L, index));
  return lua_type(L, index) == LUA_TNUMBER &&
         gpu_write_float(type, element, lua_tonumber(L, index));
}

/* Pushes why that failed. `place` may be "", " at [2][3]" or " for 'x'". */
const char *gpu_lua_push_misfit(lua_State *L, int index, gpu_type type, const char *place);

#endif
