/* What the families use of Lua 5.4's libraries and operators, and LuaJIT lacks. */
#ifndef GPU_LUA_PLANNER_LACKING_H
#define GPU_LUA_PLANNER_LACKING_H

#include "lua/state.h"

/* Each completes the private library on top. lua/gpu/dialect.lua turns an operator such as `//`
 * into a call of `math.__idiv`. */
void gpu_lacking_add_math(lua_State *L);
void gpu_lacking_add_table(lua_State *L);

#endif
