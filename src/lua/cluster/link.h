/* What lua/gpu/array/cluster/ may ask of the other ranks: lua/meta/link.lua describes it. */
#ifndef GPU_LUA_CLUSTER_LINK_H
#define GPU_LUA_CLUSTER_LINK_H

#include "cluster/membership.h"
#include "lua/state.h"

/* Acquires the membership, or raises. Nothing may raise again before it is released. */
gpu_membership *gpu_lua_acquire_membership(lua_State *L);

/* Has the ranks' devices join NCCL or RCCL, if all of them can. The first call decides for the
 * process, and waits for all ranks. It gives the device that has joined; or NULL, and the reason.
 */
const gpu_device *gpu_link_connect(const gpu_membership *membership, const gpu_device *device,
                                   gpu_error *reason);

extern const luaL_Reg gpu_link_functions[];

#endif
