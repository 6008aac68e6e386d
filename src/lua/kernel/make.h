/* gpu.kernel and program:kernel. */
#ifndef GPU_LUA_MAKE_H
#define GPU_LUA_MAKE_H

#include "lua/kernel/program.h"

/* Defines the program type and the type of C kernels. */
void gpu_lua_define_kernels(lua_State *L, gpu_state *state);

int gpu_make_kernel(lua_State *, gpu_state *, gpu_context *, int);

#endif
