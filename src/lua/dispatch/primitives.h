/* The module gpu.array.primitives: all that a family can ask of C. lua/meta/primitives.lua
 * describes it. */
#ifndef GPU_LUA_DISPATCH_PRIMITIVES_H
#define GPU_LUA_DISPATCH_PRIMITIVES_H

#include "lua/state.h"

int gpu_primitives_open(lua_State *L);

#endif
