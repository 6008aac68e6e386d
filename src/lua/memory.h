/* CPU memory for one call, and getting memory back from the pools when it runs short. A call that
 * makes room runs finalizers, and may wait for a device. */
#ifndef GPU_LUA_MEMORY_H
#define GPU_LUA_MEMORY_H

#include "lua/state.h"

void gpu_lua_define_scratch(lua_State *L, gpu_state *state);

/* Pushes an owner of zeroed CPU memory, marked to be closed; `*memory` may be replaced. */
void **gpu_lua_scratch(lua_State *L, const gpu_state *state, size_t bytes);

/* Collects garbage, and trims each pool whose memory is the CPU's. */
void gpu_lua_reclaim(lua_State *L, const gpu_state *state);

/* Reclaims if the system could not give `bytes`. Call it before Lua or a library takes that much,
 * since their failures cannot be tried again. */
void gpu_lua_make_room(lua_State *L, const gpu_state *state, size_t bytes);

/* For a loop around a call of core: raises the error, unless it is the first `out of memory`.
 * Then it reclaims and trims the context's pool, and the caller resolves its handles and retries.
 */
void gpu_lua_recover(lua_State *L, gpu_context *context, const gpu_error *error, int attempt);

#endif
