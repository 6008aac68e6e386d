/* The read-only list behind `b.shape`, and dimensions as arguments. */
#ifndef GPU_LUA_BUFFER_SHAPE_H
#define GPU_LUA_BUFFER_SHAPE_H

#include "lua/buffer/buffer.h"

void gpu_lua_define_shapes(lua_State *L, gpu_state *state);
void gpu_lua_push_shape(lua_State *L, const gpu_state *state, const gpu_layout *layout);

/* A shape as a plain list: pushes one, or reads the list or the one length at `index`. */
void gpu_lua_push_lengths(lua_State *L, const gpu_layout *layout);
void gpu_lua_read_lengths(lua_State *L, int index, gpu_layout *layout);

/* Strides as a plain list: pushes a buffer's, or reads those at `index`. */
void gpu_lua_push_strides(lua_State *L, const gpu_buffer *buffer);
void gpu_lua_read_strides(lua_State *L, int index, int rank, ptrdiff_t *strides);

/* Reads a shape, or dimensions from `first` to the top, into a layout that has its type. Returns
 * its size in bytes. */
size_t gpu_lua_check_shape(lua_State *L, const gpu_state *state, int first, gpu_layout *layout);

#endif
