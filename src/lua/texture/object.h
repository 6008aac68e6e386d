/* What a texture is. Kernels take it as they take a buffer: it holds a block. */
#ifndef GPU_LUA_TEXTURE_OBJECT_H
#define GPU_LUA_TEXTURE_OBJECT_H

#include "lua/buffer/buffer.h"

typedef struct {
  gpu_buffer texels; /* with the layout of the buffer that made it, and no bytes in an image */
  gpu_image_format format; /* with that buffer's channels; its image may have more */
  gpu_sampler sampler;
  int form; /* equal for textures that one compiled Lua kernel can sample */
} gpu_texture;

/* The buffer at `index`, or the texels of the texture there, or NULL. */
static inline const gpu_buffer *gpu_lua_test_memory(lua_State *L, const gpu_state *state,
                                                    int index) {
  const gpu_texture *texture = gpu_lua_test(L, state, index, GPU_SLOT_TEXTURE);
  return texture ? &texture->texels : gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
}

extern const char *const gpu_edge_names[GPU_EDGES + 1];

/* Reads `filter` and `edge` of the table at `index`, and with `normalizes` also `normalized`. Those
 * that are absent keep their values. It gives what is wrong, which it may have pushed, or NULL. */
const char *gpu_lua_read_sampler(lua_State *L, int index, bool normalizes, gpu_sampler *sampler);

#endif
