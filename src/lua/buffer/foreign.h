/* Bytes that a script on LuaJIT owns: an FFI array, or one of LÖVE's Data objects. */
#ifndef GPU_LUA_BUFFER_FOREIGN_H
#define GPU_LUA_BUFFER_FOREIGN_H

#include "lua/state.h"

/* Whether the value is such memory. It can run a script's code, and raises under a host's limits.
 */
bool gpu_lua_test_foreign(lua_State *L, const gpu_state *state, int index, void **bytes,
                          size_t *size);

#endif
