/* The texture type, and gpu.texture. */
#ifndef GPU_LUA_TEXTURE_METHODS_H
#define GPU_LUA_TEXTURE_METHODS_H

#include "lua/state.h"

void gpu_lua_define_textures(lua_State *L, gpu_state *state);

/* Without a `context`, the texture is on its buffer's device. */
int gpu_make_texture(lua_State *L, gpu_state *state, gpu_context *context, int first);

#endif
