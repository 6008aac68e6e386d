/* What the functions of luagpu.h share. The host calls them directly, so they have no upvalue. */
#ifndef GPU_LUA_HOST_H
#define GPU_LUA_HOST_H

#include "lua/buffer/buffer.h"

/* The state's record, made the first time. */
gpu_state *gpu_host_state(lua_State *L);

/* Pushes a buffer over the host's memory. `strides` is NULL if that is dense; otherwise the caller
 * has checked that their reach in bytes does not overflow. */
void gpu_host_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                          const luagpu_Memory *memory, gpu_type type, const ptrdiff_t *strides);

#endif
