/* The planner: a private Lua state that runs the bundled Lua, in the C locale and with libraries
 * of its own, so that nothing a script does can change it. Only plain data crosses. */
#ifndef GPU_LUA_PLANNER_H
#define GPU_LUA_PLANNER_H

#include "lua/planner/inside/calls.h"
#include "lua/planner/resource.h"

/* Calls `require(module)[name]` with copies of the top `count` values, which it replaces with a
 * copy of the result. The error {kind, message} is raised as ours; the kind "argument", with a
 * `position`, as a bad argument. */
void gpu_planner_call(lua_State *L, gpu_state *state, const char *module, const char *name,
                      int count);

/* The steps of that, for a planner of the caller's, which may be NULL for want of memory. `send`
 * moves the values there, for `gpu_planner_run`. `fetch` pushes a copy of its outcome and returns
 * LUA_OK, or else an error of its own. `raise` takes the copy of an error. */
void gpu_planner_send(lua_State *L, lua_State *planner, int count);
int gpu_planner_fetch(lua_State *L, lua_State *planner);
_Noreturn void gpu_planner_raise(lua_State *L);

/* Gives the table on top a metatable that prints it with `require("gpu.show")[form]`. */
void gpu_planner_make_printable(lua_State *L, gpu_state *state, const char *form);

#endif
