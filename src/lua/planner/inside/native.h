/* What bundled Lua may ask of C. lua/meta/native.lua describes it. */
#ifndef GPU_LUA_NATIVE_H
#define GPU_LUA_NATIVE_H

#include <lua.h>

/* The module gpu.native, inside the planner. */
int gpu_native_open(lua_State *planner);

#endif
