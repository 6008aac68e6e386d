/* The program type: from source to a loaded module. */
#ifndef GPU_LUA_PROGRAM_H
#define GPU_LUA_PROGRAM_H

#include "lua/device.h"

/* A program keeps its request, and a module for each device that it has met. */
typedef struct {
  gpu_context *home;
  bool follows_buffers; /* made on the default device, so it runs wherever they are */
} gpu_program;

/* `find_kernel` is the method `kernel`. */
void gpu_lua_define_program_type(lua_State *L, gpu_state *state, lua_CFunction find_kernel);

int gpu_make_program(lua_State *, gpu_state *, gpu_context *, int);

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

/* Pushes the request that the program at `index` was made from. */
void gpu_lua_push_request(lua_State *L, int index);

#endif
