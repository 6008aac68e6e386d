/* Device tables. */
#ifndef GPU_LUA_DEVICE_H
#define GPU_LUA_DEVICE_H

#include "lua/memory.h"
#include "lua/state.h"

/* Makes something on a device. Its own arguments start at `first`; `context` is NULL for the
 * default device, which gpu_lua_context finds once the arguments have been checked. */
typedef int (*gpu_maker)(lua_State *L, gpu_state *state, gpu_context *context, int first);

void gpu_lua_define_devices(lua_State *L, gpu_state *state);

/* Adds `device:name(...)` to the device type. */
void gpu_lua_add_device_method(lua_State *L, gpu_state *state, const char *name, gpu_maker maker);

/* Sets `name` in the table on top to the same maker, on the default device. */
void gpu_lua_set_maker(lua_State *L, gpu_state *state, const char *name, gpu_maker maker);

/* `context`, or else the default device's; ready, or it raises. */
gpu_context *gpu_lua_context(lua_State *L, gpu_state *state, gpu_context *context);

/* The context of the device table at `index`, or NULL. */
gpu_context *gpu_lua_test_device(lua_State *L, const gpu_state *state, int index);

/* Pushes the state's one table for this device. */
void gpu_lua_push_device(lua_State *L, gpu_state *state, gpu_context *context);

/* The selector that a value spells, as text that may have been pushed; NULL if it is none. */
const char *gpu_lua_to_selector(lua_State *L, gpu_state *state, int index);

/* gpu.devices, gpu.device, gpu.backends and gpu.sync. */
extern const luaL_Reg gpu_device_functions[];

#endif
