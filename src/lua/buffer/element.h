/* Between one element and a Lua value. The running C function must have the state as its upvalue.
 */
#ifndef GPU_LUA_BUFFER_ELEMENT_H
#define GPU_LUA_BUFFER_ELEMENT_H

#include "lua/buffer/buffer.h"
#include "lua/complex.h"

void gpu_lua_push_element(lua_State *L, gpu_type type, const void *element);

/* Stores the value at `index` in an element, or returns false. */
static inline bool gpu_lua_to_element(lua_State *L, int index, gpu_type type, void *element) {
  if (type == GPU_BOOL)
    return lua_isboolean(L, index) && gpu_write_integer(type, element, lua_toboolean(L, index));
  if (lua_isinteger(L, index)) return gpu_write_integer(type, element, lua_tointeger(L, index));
  if (lua_type(L, index) == LUA_TNUMBER)
    return gpu_write_float(type, element, lua_tonumber(L, index));
  const gpu_complex *z =
      gpu_type_is_complex(type) ? gpu_lua_test_complex(L, gpu_lua_any_state(L), index) : NULL;
  return z && gpu_write_complex(type, element, *z);
}

/* Pushes why that failed. `place` may be "", " at [2][3]" or " for 'x'". */
const char *gpu_lua_push_misfit(lua_State *L, int index, gpu_type type, const char *place);

#endif
