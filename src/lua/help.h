/* gpu.help. */
#ifndef GPU_LUA_HELP_H
#define GPU_LUA_HELP_H

#include "lua/state.h"

/* Adds `help` to the module's table, which is on top. */
void gpu_lua_set_help(lua_State *L, gpu_state *state);

#endif
