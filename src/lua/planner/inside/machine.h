/* gpu.native's `machine`: the doctor's questions. Each answer is records, as text. */
#ifndef GPU_LUA_MACHINE_H
#define GPU_LUA_MACHINE_H

#include <lua.h>

/* Pushes gpu.native's `machine`, inside the planner. lua/meta/machine.lua describes it. */
void gpu_native_push_machine(lua_State *planner);

#endif
