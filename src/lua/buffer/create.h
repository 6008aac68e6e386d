/* New buffers, and collecting garbage as they pile up. */
#ifndef GPU_LUA_BUFFER_CREATE_H
#define GPU_LUA_BUFFER_CREATE_H

#include "lua/buffer/buffer.h"

/* Pushes a buffer whose contents are undefined, collecting garbage as the pool needs. */
gpu_buffer *gpu_lua_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                                const gpu_layout *layout, bool pinned);

/* Collects garbage if that is due before the pool gives `bytes` to something else than a buffer. */
void gpu_lua_relieve(lua_State *L, gpu_context *context, gpu_pool *pool, size_t bytes);

/* Gives back the memory of a buffer that the script never sees. A recording keeps it. */
void gpu_buffer_discard(gpu_buffer *buffer);

#endif
