/* What a launch of a Lua kernel warns of: the compiler's warnings whose triggers it meets, and a
 * function that the script has replaced since the kernel bound it. A kernel logs each once. */
#ifndef GPU_LUA_WARNINGS_H
#define GPU_LUA_WARNINGS_H

#include "lua/kernel/call.h"

/* Logs one warning if any is due. That can run the script, so then the plan must be
 * chosen again. */
bool gpu_lua_warn(const gpu_function_call *call, gpu_plan *plan);

#endif
