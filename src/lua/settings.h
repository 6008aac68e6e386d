/* gpu.configure, and the variables that give the first settings. */
#ifndef GPU_LUA_SETTINGS_H
#define GPU_LUA_SETTINGS_H

#include "lua/state.h"

/* Takes the first settings from the environment. */
void gpu_lua_read_settings(lua_State *L, gpu_state *state);
int gpu_lua_configure(lua_State *L);

#endif
