/* gpu.save, b:save and b:encode. */
#ifndef GPU_LUA_BUFFER_SAVING_H
#define GPU_LUA_BUFFER_SAVING_H

#include "lua/state.h"

int gpu_lua_save(lua_State *L);

extern const luaL_Reg gpu_saving_methods[];

#endif
