/* Programs and kernels. */
#ifndef GPU_LUA_PROGRAM_H
#define GPU_LUA_PROGRAM_H

#include "lua/device.h"

/* A program keeps its request, and a module for each device that it has met. */
typedef struct {
  gpu_context *home;
  bool roams; /* made on the default device, so it follows its buffers */
} gpu_program;

/* A kernel keeps its program, its name, and its core kernel for each device. */
typedef struct {
  gpu_program origin;
  gpu_kernel *at_home, *latest; /* NULL once collected */
} gpu_kernel_object;

/* program.c */
void gpu_lua_define_programs(lua_State *L, gpu_state *state);
int gpu_make_program(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_kernel(lua_State *, gpu_state *, gpu_context *, int);

/* Pushes the plan of the program at `index` for a device, and returns its loaded module, which
 * lasts as long as the program. */
gpu_module *gpu_lua_push_plan(lua_State *L, gpu_state *state, int index, gpu_context *context);

/* Replaces the request on top with a program, compiled for its home. */
void gpu_lua_push_program(lua_State *L, gpu_state *state, gpu_context *context);

/* The same, but it is compiled at its first use. */
void gpu_lua_push_unbuilt(lua_State *L, gpu_state *state, gpu_context *context);

/* Leaves on top the job that compiles the program at `program` for a device in the background, or
 * nil if it has been compiled. */
void gpu_lua_start_program(lua_State *L, gpu_state *state, int program, gpu_context *context);

/* kernel.c */
void gpu_lua_define_kernels(lua_State *L, gpu_state *state);

/* Pushes a kernel of the program at `program`. `name` may be NULL where there is only one, and
 * `argument` is blamed when it is wrong. */
void gpu_lua_push_kernel(lua_State *L, gpu_state *state, int program, const char *name,
                         int argument);

#define GPU_KERNEL_COLLECTED "attempt to use a kernel that has been collected"

/* The kernel at `index`, compiled for a device. */
gpu_kernel *gpu_lua_kernel_on(lua_State *L, gpu_state *state, int index, gpu_context *context);

/* launch.c: a kernel's __call. */
int gpu_kernel_launch(lua_State *L);

/* Reads the size that is argument 2 of a launch of `name`; false when there is nothing to run. */
bool gpu_lua_read_size(lua_State *L, const gpu_state *state, const char *name, gpu_launch *launch);

#endif
