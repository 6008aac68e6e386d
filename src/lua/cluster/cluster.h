/* gpu.cluster, and the table that it gives. */
#ifndef GPU_LUA_CLUSTER_H
#define GPU_LUA_CLUSTER_H

#include <lua.h>

int gpu_lua_cluster(lua_State *L);

#endif
