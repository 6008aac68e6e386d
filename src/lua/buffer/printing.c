#include "lua/buffer/printing.h"

#include "lua/buffer/element.h"
#include "lua/planner/planner.h"

typedef struct {
  const gpu_buffer *buffer;
  ptrdiff_t strides[GPU_MAX_RANK];
  gpu_error error;
  bool failed;
} reading;

static void push_element(lua_State *L, reading *from, ptrdiff_t place) {
  const gpu_buffer *buffer = from->buffer;
  gpu_element element = {{0}};
  if (!from->failed && gpu_buffer_is_live(buffer)) {
    gpu_context *context = buffer->block->context;
    size_t size = gpu_type_sizes[buffer->layout.type];
    gpu_range range = {buffer->block, buffer->offset + (size_t)place * size, size};
    from->failed = !gpu_context_ready(context, &from->error) ||
                   !gpu_element_get(&element, range, &from->error);
    /* Printing is no place to lose an error: the next call reports it. */
    if (from->failed && !gpu_session_in_finalizer(context->session) &&
        (from->error.kind == GPU_DEVICE_FAULT || from->error.kind == GPU_KERNEL_ERROR))
      gpu_context_keep(context, &from->error, GPU_DUE_AT_ONCE);
  }
  if (gpu_type_is_complex(buffer->layout.type)) { /* only plain data reaches the planner */
    gpu_complex z = gpu_read_complex(buffer->layout.type, &element);
    lua_createtable(L, 0, 2);
    lua_pushnumber(L, z.re);
    lua_setfield(L, -2, "re");
    lua_pushnumber(L, z.im);
    lua_setfield(L, -2, "im");
  } else if (buffer->layout.type == GPU_I64 || buffer->layout.type == GPU_U64) {
    char digits[24]; /* not every Lua has such integers */
    snprintf(digits, sizeof digits, buffer->layout.type == GPU_I64 ? "%lld" : "%llu",
             (long long)gpu_read_integer(buffer->layout.type, &element));
    lua_pushstring(L, digits);
  } else {
    gpu_lua_push_element(L, buffer->layout.type, &element);
  }
}

/* Pushes a list in which "..." stands for what is left out. */
static void push_rows(lua_State *L, reading *from, int depth, ptrdiff_t place) {
  static const size_t edges[GPU_MAX_RANK] = {5, 3, 2, 1, 1, 1, 1, 1};
  const gpu_layout *layout = &from->buffer->layout;
  size_t length = layout->shape[depth], edge = edges[layout->rank - 1];
  if (depth > 0 && depth + 1 == layout->rank && edge < 3) edge = 3;
  lua_newtable(L);
  for (size_t i = 0; i < length; i++) {
    if (i == edge && length > 2 * edge) {
      lua_pushliteral(L, "...");
      i = length - edge - 1;
    } else if (depth + 1 < layout->rank) {
      push_rows(L, from, depth + 1, place + (ptrdiff_t)i * from->strides[depth]);
    } else {
      push_element(L, from, place + (ptrdiff_t)i * from->strides[depth]);
    }
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
}

int gpu_buffer_print(lua_State *L) {
  gpu_state *state = gpu_lua_any_state(L);
  reading from = {.buffer = gpu_lua_check(L, state, 1, GPU_SLOT_BUFFER)};
  const gpu_buffer *buffer = from.buffer;
  char text[GPU_LAYOUT_TEXT_SIZE];
  gpu_layout_text(&buffer->layout, text);
  if (state->closed || !gpu_buffer_is_live(buffer)) {
    lua_pushfstring(L, "%s (freed%s)", text, gpu_buffer_advice(buffer));
    return 1;
  }
  gpu_lua_settle_buffer(L, buffer, false);
  luaL_checkstack(L, GPU_MAX_RANK + LUA_MINSTACK, NULL);
  const char *heading =
      lua_pushfstring(L, "%s %s %s", text, buffer->block->pinned ? "pinned for" : "on",
                      buffer->block->context->device->id);
  lua_pushstring(L, gpu_type_names[buffer->layout.type]);
  gpu_buffer_strides(buffer, from.strides);
  push_rows(L, &from, 0, 0);
  if (from.failed)
    lua_pushfstring(L, "%s (%s: %s)", heading, gpu_error_name(from.error.kind), from.error.text);
  else
    gpu_planner_call(L, state, "gpu.show", "buffer", 3);
  return 1;
}
