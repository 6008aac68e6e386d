/* Buffers and shapes. */
#ifndef GPU_LUA_BUFFER_H
#define GPU_LUA_BUFFER_H

#include "lua/buffer/arguments.h"
#include "lua/device.h"

typedef struct {
  gpu_block *block; /* NULL once this object has let go */
  uint64_t generation;
  size_t offset; /* in bytes, of the element whose indices are all 1 */
  size_t bytes;  /* of its elements, wherever they lie */
  gpu_layout layout;
  bool is_view;
  bool strided; /* its elements are not dense and in row-major order; never set without elements */
  bool repeats; /* some of them are one in memory, so it is read-only */
  ptrdiff_t strides[GPU_MAX_RANK]; /* in elements, of any sign; set only if it is `strided` */
} gpu_buffer;

/* The strides of any buffer. */
void gpu_buffer_strides(const gpu_buffer *buffer, ptrdiff_t *strides);

/* Gives a buffer that has its layout these strides, and sets `strided` and `repeats`. */
void gpu_buffer_set_strides(gpu_buffer *buffer, const ptrdiff_t *strides);

/* The memory from its lowest element to the end of its highest. */
gpu_range gpu_buffer_span(const gpu_buffer *buffer);

static inline bool gpu_buffer_is_live(const gpu_buffer *buffer) {
  return buffer->block && buffer->block->generation == buffer->generation;
}

static inline void gpu_lua_check_live(lua_State *L, const gpu_buffer *buffer) {
  if (!gpu_buffer_is_live(buffer)) luaL_error(L, "attempt to use a freed buffer");
}

static inline size_t gpu_buffer_count(const gpu_buffer *buffer) {
  size_t size = gpu_type_sizes[buffer->layout.type];
  return buffer->bytes >> (size == 8 ? 3 : size / 2); /* a division is slow enough to show */
}

/* buffer.c */
void gpu_lua_define_buffers(lua_State *L, gpu_state *state);

/* The live buffer at `index`, or it raises. */
gpu_buffer *gpu_lua_check_buffer(lua_State *L, const gpu_state *state, int index);

/* The memory of the live buffer at `index`, on a device that is ready, or it raises. */
gpu_range gpu_lua_range(lua_State *L, const gpu_state *state, int index);

/* create.c */

/* Pushes a buffer whose contents are undefined, collecting garbage as the pool needs. */
gpu_buffer *gpu_lua_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                                const gpu_layout *layout, bool pinned);

gpu_type gpu_lua_check_type(lua_State *L, int index);
int gpu_make_buffer(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_empty(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_pinned(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_frombytes(lua_State *, gpu_state *, gpu_context *, int);
int gpu_make_load(lua_State *, gpu_state *, gpu_context *, int);

/* contents.c: the arguments are stack indices of buffers. */
void gpu_lua_upload(lua_State *L, gpu_state *state, int to, const void *from);
void gpu_lua_fill(lua_State *L, gpu_state *state, int to, const void *pattern, size_t size);
void gpu_lua_copy(lua_State *L, gpu_state *state, int to, int from);

/* Copies `bytes` of a buffer, from its byte `start` on, to the host. */
void gpu_lua_read(lua_State *L, const gpu_state *state, int from, size_t start, size_t bytes,
                  void *to);

/* Pushes scratch memory that holds the buffer's bytes. */
void *gpu_lua_download(lua_State *L, gpu_state *state, int from);

/* Overwrites a buffer from the table, string or buffer that is argument `from`. */
void gpu_lua_write(lua_State *L, gpu_state *state, int to, int from);

int gpu_buffer_write(lua_State *L);
int gpu_buffer_fill(lua_State *L);
int gpu_buffer_totable(lua_State *L);
int gpu_buffer_tobytes(lua_State *L);
int gpu_buffer_save(lua_State *L);

/* ops/convert.c */

/* Pushes a copy of the buffer at `from`, of any type and on any device. */
void gpu_lua_push_copy(lua_State *L, gpu_state *state, int from, gpu_type type,
                       gpu_context *context, bool pinned);
int gpu_buffer_clone(lua_State *L);
int gpu_buffer_convert(lua_State *L);

/* excerpt.c */
int gpu_buffer_print(lua_State *L);

/* shape.c */
void gpu_lua_define_shapes(lua_State *L, gpu_state *state);
void gpu_lua_push_shape(lua_State *L, const gpu_state *state, const gpu_layout *layout);

/* Reads a shape, or dimensions from `first` to the top, into a layout that has its type. Returns
 * its size in bytes. */
size_t gpu_lua_check_shape(lua_State *L, const gpu_state *state, int first, gpu_layout *layout);

/* "f32[2][3]" */
#define GPU_LAYOUT_TEXT_SIZE (8 + GPU_MAX_RANK * 22)
const char *gpu_layout_text(const gpu_layout *layout, char text[GPU_LAYOUT_TEXT_SIZE]);

/* table.c */
void gpu_lua_push_element(lua_State *L, gpu_type type, const void *element);

/* Stores the number at `index` in an element, or returns false. */
static inline bool gpu_lua_to_element(lua_State *L, int index, gpu_type type, void *element) {
  if (type == GPU_BOOL)
    return lua_isboolean(L, index) && gpu_write_integer(type, element, lua_toboolean(L, index));
  if (lua_isinteger(L, index)) return gpu_write_integer(type, element, lua_tointeger(L, index));
  return lua_type(L, index) == LUA_TNUMBER &&
         gpu_write_float(type, element, lua_tonumber(L, index));
}

/* Pushes why that failed. `place` may be "", " at [2][3]" or " for 'x'". */
const char *gpu_lua_push_misfit(lua_State *L, int index, gpu_type type, const char *place);

/* Finds the shape of the nested table that is argument `index`, from its first elements. */
void gpu_lua_measure_table(lua_State *L, int index, gpu_layout *layout);

/* Writes that table, which must have the layout's shape throughout, to the buffer at `buffer`. */
void gpu_lua_read_table(lua_State *L, const gpu_state *state, int index, const gpu_layout *layout,
                        int buffer, bool all_or_nothing);

/* Pushes scratch memory, then the contents of the buffer at `index` as nested tables. */
void gpu_lua_push_table(lua_State *L, const gpu_state *state, int index);

#endif
