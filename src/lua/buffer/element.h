/* Between one element and a Lua value. The running C function must have the state as its upvalue.
 */
#ifndef GPU_LUA_BUFFER_ELEMENT_H
#define GPU_LUA_BUFFER_ELEMENT_H

#include "lua/buffer/buffer.h"
#include "lua/complex.h"

#include <string.h>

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

/* In a family a word is an integer. On LuaJIT, one that no number equals is a string of 8 bytes. */
static inline void gpu_lua_push_word(lua_State *L, uint64_t word) {
  if (GPU_LUAJIT && word + (UINT64_C(1) << 53) > UINT64_C(1) << 54)
    lua_pushlstring(L, (const char *)&word, sizeof word);
  else
    lua_pushinteger(L, (lua_Integer)word);
}

static inline uint64_t gpu_lua_to_word(lua_State *L, int index) {
  uint64_t word;
  if (!GPU_LUAJIT || lua_type(L, index) != LUA_TSTRING) return (uint64_t)lua_tointeger(L, index);
  memcpy(&word, lua_tostring(L, index), sizeof word);
  return word;
}

#endif
