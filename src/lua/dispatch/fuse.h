/* Calling a fused function, and ending the lives of the buffers that it leaves behind. */
#ifndef GPU_LUA_DISPATCH_FUSE_H
#define GPU_LUA_DISPATCH_FUSE_H

#include "lua/state.h"

/* gpu.fuse */
int gpu_lua_fuse(lua_State *L);

#endif
