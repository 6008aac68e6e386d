/* What a buffer is: a block of memory, an offset into it, a shape and strides. */
#ifndef GPU_LUA_BUFFER_H
#define GPU_LUA_BUFFER_H

#include "lua/device.h"
#include "lua/held.h"

typedef struct {
  gpu_block *block; /* NULL once this object has let go */
  uint64_t generation;
  size_t offset; /* in bytes, of the element whose indices are all 1 */
  size_t bytes;  /* of its elements, wherever they lie */
  gpu_layout layout;
  bool is_view;
  bool expired; /* it has ended with the fused call that made it */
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

#define GPU_EXPIRED "; a fused function made it, and must return it or call its keep()"

/* What follows a message that says that the buffer has been freed. */
static inline const char *gpu_buffer_advice(const gpu_buffer *buffer) {
  return buffer->expired ? GPU_EXPIRED : "";
}

static inline void gpu_lua_check_live(lua_State *L, const gpu_buffer *buffer) {
  if (!gpu_buffer_is_live(buffer))
    luaL_error(L, "attempt to use a freed buffer%s", gpu_buffer_advice(buffer));
}

/* Makes the live buffer ready to be read, or written, at once. It raises if it has been freed. */
static inline void gpu_lua_settle_buffer(lua_State *L, const gpu_buffer *buffer, bool writes) {
  while (gpu_lua_settle(L, buffer->block, writes)) gpu_lua_check_live(L, buffer);
}

/* Adds the value on top to those that the fused call looks at when it ends, with the count of
 * nested calls. */
void gpu_lua_note_made(lua_State *L, const gpu_state *state);

static inline size_t gpu_buffer_count(const gpu_buffer *buffer) {
  size_t size = gpu_type_sizes[buffer->layout.type];
  /* A division is slow enough to show. */
  return buffer->bytes >> (size >= 8 ? size / 8 + 2 : size / 2);
}

/* The live buffer at `index`, or it raises. */
gpu_buffer *gpu_lua_check_buffer(lua_State *L, const gpu_state *state, int index);

/* The span of the live buffer at `index`, settled and on a device that is ready, or it raises. */
gpu_range gpu_lua_range(lua_State *L, const gpu_state *state, int index);

/* Raises unless the buffer may be written. */
static inline void gpu_lua_check_writable(lua_State *L, const gpu_buffer *buffer) {
  if (buffer->repeats)
    luaL_error(L, "this view is read-only, since its elements repeat; write to a clone of it");
}

/* Whether the two may have an element in common. Their spans are compared. */
bool gpu_buffers_overlap(const gpu_buffer *a, const gpu_buffer *b);

/* Raises if the host's limit on work-items is below a count of elements that no memory bounds. */
void gpu_lua_check_work(lua_State *L, const gpu_state *state, double count);

/* Pushes a view of the live buffer at `parent`, `shift` bytes from its start. Without `strides` it
 * is dense. */
gpu_buffer *gpu_lua_push_view(lua_State *L, const gpu_state *state, int parent,
                              const gpu_layout *layout, ptrdiff_t shift, const ptrdiff_t *strides);

gpu_type gpu_lua_check_type(lua_State *L, int index);

/* "f32[2][3]" */
#define GPU_LAYOUT_TEXT_SIZE (8 + GPU_MAX_RANK * 22)
const char *gpu_layout_text(const gpu_layout *layout, char text[GPU_LAYOUT_TEXT_SIZE]);

#endif
