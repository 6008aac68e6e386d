/* Launching a C kernel. */
#ifndef GPU_LUA_LAUNCH_H
#define GPU_LUA_LAUNCH_H

#include "lua/kernel/kernel.h"

/* A kernel's __call. */
int gpu_kernel_launch(lua_State *L);

/* Reads the size that is argument 2 of a launch of `name`; false when there is nothing to run.
 * Past three dimensions, the launch's first size is the count of all their items. */
bool gpu_lua_read_size(lua_State *L, const gpu_state *state, const char *name, gpu_launch *launch,
                       size_t lengths[GPU_MAX_RANK]);

#endif
