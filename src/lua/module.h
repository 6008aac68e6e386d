/* The module's table, and the types behind it. */
#ifndef GPU_LUA_MODULE_H
#define GPU_LUA_MODULE_H

#include "lua/state.h"

/* Pushes this Lua state's record, complete with its types and settings. */
gpu_state *gpu_lua_open_module(lua_State *L);

#endif
