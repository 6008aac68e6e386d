/* The module's own functions that the Lua compiler knows by their addresses. */
#ifndef GPU_LUA_INTRINSICS_H
#define GPU_LUA_INTRINSICS_H

#include "lua/state.h"

void gpu_lua_list_intrinsics(gpu_builtin_note note, void *data);

/* Gives its first argument. An operation applies it to copy with checks; no script can name it. */
int gpu_lua_identity(lua_State *L);

/* Adds gpu.group, gpu.atomic and gpu.randomseed to the table on top. */
void gpu_lua_set_intrinsics(lua_State *L, gpu_state *state);

#endif
