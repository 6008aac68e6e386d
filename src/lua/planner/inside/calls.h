/* Making and calling a planner. The files of this folder are compiled for Lua 5.4, whichever Lua
 * the script has. */
#ifndef GPU_LUA_PLANNER_CALLS_H
#define GPU_LUA_PLANNER_CALLS_H

#include "lua/planner/inside/access.h"

/* With no allocator it takes the C library's. NULL for want of memory. */
lua_State *gpu_planner_open(lua_Alloc allocator, void *data);
void gpu_planner_close(lua_State *planner);

/* Collects its garbage, if it holds more than that. */
void gpu_planner_collect(lua_State *planner, int kibibytes);

/* Pushes copies of the script's top `count` values. False for want of memory. */
bool gpu_planner_receive(lua_State *planner, lua_State *script, int count);

/* Replaces the top `count` values with the result of `require(module)[name]`, or its error. It runs
 * on any thread. `add_natives` may be NULL, where the script's values are not looked at. */
bool gpu_planner_run(lua_State *planner, gpu_natives add_natives, const char *module,
                     const char *name, int count);

/* Pushes a copy of the planner's top value in the script's state, and may raise there. */
void gpu_planner_give(lua_State *planner, lua_State *script);

#endif
