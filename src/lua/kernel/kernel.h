/* The kernel type: from a program's plan to a kernel of core. */
#ifndef GPU_LUA_KERNEL_H
#define GPU_LUA_KERNEL_H

#include "lua/kernel/program.h"

/* A kernel keeps its program, its name, and its core kernel for each device. */
typedef struct {
  gpu_program origin;
  gpu_kernel *at_home, *latest; /* NULL once collected */
} gpu_kernel_object;

#define GPU_KERNEL_COLLECTED "attempt to use a kernel that has been collected"

/* `launch` is the __call. */
void gpu_lua_define_kernel_type(lua_State *L, gpu_state *state, lua_CFunction launch);

/* Pushes a kernel of the program at `program`. `name` may be NULL where there is only one, and
 * `argument` is blamed when it is wrong. */
void gpu_lua_push_kernel(lua_State *L, gpu_state *state, int program, const char *name,
                         int argument);

/* Where the launch that is on the stack runs: on the device of its first buffer if the kernel
 * follows its buffers, and otherwise at the kernel's home. */
gpu_context *gpu_lua_launch_context(lua_State *L, const gpu_state *state);

/* The kernel at `index`, compiled for a device. */
gpu_kernel *gpu_lua_kernel_on(lua_State *L, gpu_state *state, int index, gpu_context *context);

#endif
