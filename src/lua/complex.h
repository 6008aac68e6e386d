/* The Lua value of a complex number. dispatch/mathematics.c adds its arithmetic. */
#ifndef GPU_LUA_COMPLEX_H
#define GPU_LUA_COMPLEX_H

#include "base/element.h"
#include "lua/state.h"

void gpu_lua_define_complex(lua_State *L, gpu_state *state);

void gpu_lua_push_complex(lua_State *L, const gpu_state *state, gpu_complex value);

static inline const gpu_complex *gpu_lua_test_complex(lua_State *L, const gpu_state *state,
                                                      int index) {
  return gpu_lua_test(L, state, index, GPU_SLOT_COMPLEX);
}

#endif
