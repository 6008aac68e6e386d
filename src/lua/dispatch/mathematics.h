/* gpu.math, gpu.complex, and the arithmetic of complex numbers. They compute here on numbers, and
 * run an operation on buffers. In a kernel the compiler puts device code in their place. */
#ifndef GPU_LUA_DISPATCH_MATHEMATICS_H
#define GPU_LUA_DISPATCH_MATHEMATICS_H

#include "lua/state.h"

/* Gives complex numbers their operators and methods. */
void gpu_lua_define_mathematics(lua_State *L, gpu_state *state);

/* Adds gpu.math and gpu.complex to the table on top. */
void gpu_lua_set_mathematics(lua_State *L, gpu_state *state);

void gpu_mathematics_list(gpu_builtin_note note, void *data);

#endif
