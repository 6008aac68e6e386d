/* The globals that an environment's __index function gives to a kernel. Reading a plan's values
 * runs no script, so these are fetched first, into tables that the plans then read.
 *
 * A kernel has one such table for each function whose _ENV has been asked. Beside the globals under
 * their names, it lists the index of that upvalue, and then the names. */
#ifndef GPU_LUA_GLOBALS_H
#define GPU_LUA_GLOBALS_H

#include "lua/kernel/call.h"

/* Runs the script's __index functions, for the globals that the kernel at
 * GPU_CALL_KERNEL takes from those. */
void gpu_lua_fetch_globals(lua_State *L);

/* If the compiler's result, on top, asks for a global, replaces it with an answer in the
 * request below it. This runs the script's metamethod. */
bool gpu_lua_answer(const gpu_function_call *call, lua_State *values);

#endif
