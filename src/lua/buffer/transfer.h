/* Moving the elements of any buffer, in row-major order. The arguments are stack indices of
 * buffers. A view that is not dense moves by a kernel, or through the CPU's memory where no kernel
 * can reach it. */
#ifndef GPU_LUA_BUFFER_TRANSFER_H
#define GPU_LUA_BUFFER_TRANSFER_H

#include "lua/buffer/buffer.h"

/* Whether kernels can work on it: it is not pinned, and its device has a compiler. */
bool gpu_buffer_takes_kernels(const gpu_buffer *buffer);

void gpu_lua_upload(lua_State *L, gpu_state *state, int to, const void *from);

/* `size` is 1 for a dense buffer, or that of an element. */
void gpu_lua_fill(lua_State *L, gpu_state *state, int to, const void *pattern, size_t size);

/* The two have one type and one count, and may overlap. */
void gpu_lua_copy(lua_State *L, gpu_state *state, int to, int from);

/* Copies `bytes` of the buffer's span, from `start` on, to the CPU's memory. */
void gpu_lua_read(lua_State *L, const gpu_state *state, int from, size_t start, size_t bytes,
                  void *to);

/* The same the other way. */
void gpu_lua_write_span(lua_State *L, const gpu_state *state, int to, size_t start, size_t bytes,
                        const void *from);

/* Pushes scratch memory that holds the buffer's elements. */
void *gpu_lua_download(lua_State *L, gpu_state *state, int from);

#endif
