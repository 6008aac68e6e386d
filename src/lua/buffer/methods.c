#include "lua/buffer/methods.h"

#include "lua/buffer/contents.h"
#include "lua/buffer/element.h"
#include "lua/buffer/printing.h"
#include "lua/buffer/saving.h"
#include "lua/buffer/shape.h"
#include "lua/buffer/tape.h"
#include "lua/planner/family.h"
#include "lua/planner/planner.h"

#include <string.h>

static int let_go(lua_State *L, bool for_all) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_buffer *buffer = gpu_lua_check(L, state, 1, GPU_SLOT_BUFFER);
  if (!state->closed && gpu_buffer_is_live(buffer)) {
    if (for_all && buffer->block->share.acquired)
      gpu_lua_fail(L, GPU_NOT_ALLOWED, "the host has acquired this buffer, and not released it");
    const gpu_recording *recording = for_all ? gpu_session_recording(&state->session) : NULL;
    bool is_recorded = recording && recording->number == buffer->block->recording;
    if (for_all && !buffer->is_view && !is_recorded)
      gpu_block_free(buffer->block);
    else
      gpu_block_drop(buffer->block);
  }
  buffer->block = NULL;
  return 0;
}

static int collect(lua_State *L) {
  return let_go(L, false);
}

static int free_now(lua_State *L) {
  gpu_state *state = gpu_lua_any_state(L);
  if (!state->closed && gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "free");
  return let_go(L, true);
}

static int keep(lua_State *L) {
  gpu_lua_check_buffer(L, gpu_lua_state(L), 1)->block->marks &= ~(unsigned)GPU_MADE;
  lua_settop(L, 1);
  return 1;
}

/* In bytes, from the first row to that at `position`. */
static ptrdiff_t shift_to(const gpu_buffer *buffer, size_t position) {
  size_t size = gpu_type_sizes[buffer->layout.type];
  if (buffer->strided) return (ptrdiff_t)(position * size) * buffer->strides[0];
  return (ptrdiff_t)(position *
                     (buffer->layout.rank > 1 ? buffer->bytes / buffer->layout.shape[0] : size));
}

static int push_row(lua_State *L, const gpu_state *state, const gpu_buffer *buffer, size_t row) {
  gpu_layout layout = {buffer->layout.type, buffer->layout.rank - 1, {0}};
  memcpy(layout.shape, buffer->layout.shape + 1, (size_t)layout.rank * sizeof(size_t));
  gpu_lua_push_view(L, state, 1, &layout, shift_to(buffer, row),
                    buffer->strided ? buffer->strides + 1 : NULL);
  return 1;
}

static gpu_range element_range(lua_State *L, const gpu_buffer *buffer, size_t position,
                               bool writes) {
  gpu_lua_settle_buffer(L, buffer, writes);
  gpu_lua_ready(L, buffer->block->context);
  return (gpu_range){buffer->block, buffer->offset + (size_t)shift_to(buffer, position),
                     gpu_type_sizes[buffer->layout.type]};
}

/* The position, from 0, that argument 2 names; or false. */
static bool to_position(lua_State *L, const gpu_buffer *buffer, size_t *position) {
  lua_Integer index = lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0;
  *position = (size_t)index - 1;
  return index >= 1 && (lua_Unsigned)index <= buffer->layout.shape[0];
}

static int get_field(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL) return 1;
  static const char *const fields[] = {"type",  "shape",   "count", "bytes",
                                       "dense", "strides", "device"};
  size_t field = 0;
  while (field < GPU_COUNT(fields) && strcmp(lua_tostring(L, 2), fields[field]) != 0) field++;
  if (field == GPU_COUNT(fields)) return 0;
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  switch (field) {
  case 0: lua_pushstring(L, gpu_type_names[buffer->layout.type]); break;
  case 1: gpu_lua_push_shape(L, state, &buffer->layout); break;
  case 2: lua_pushinteger(L, (lua_Integer)gpu_buffer_count(buffer)); break;
  case 3: lua_pushinteger(L, (lua_Integer)buffer->bytes); break;
  case 4: lua_pushboolean(L, !buffer->strided); break;
  case 5:
    gpu_lua_push_strides(L, buffer);
    gpu_planner_make_printable(L, state, "strides");
    break;
  default: gpu_lua_push_device(L, state, buffer->block->context);
  }
  return 1;
}

/* The family that handles argument 2 as a key, if that is a slice or a buffer. */
static const char *family_of_key(lua_State *L, const gpu_state *state) {
  if (lua_istable(L, 2)) return "gpu.array.slices";
  return gpu_lua_test(L, state, 2, GPU_SLOT_BUFFER) ? "gpu.array.masking" : NULL;
}

static int get(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING) return get_field(L);
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  size_t position;
  if (!to_position(L, buffer, &position)) {
    const char *family = family_of_key(L, state);
    if (!family) return 0;
    lua_settop(L, 2);
    if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "__index");
    gpu_family_call(L, state, family, "get", 2, 1);
    return 1;
  }
  if (buffer->layout.rank > 1) return push_row(L, state, buffer, position);
  if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "__index");
  gpu_element element;
  gpu_error error;
  for (int attempt = 0;
       !gpu_element_get(&element, element_range(L, buffer, position, false), &error); attempt++) {
    gpu_lua_recover(L, buffer->block->context, &error, attempt);
    gpu_lua_check_live(L, buffer);
  }
  gpu_lua_push_element(L, buffer->layout.type, &element);
  return 1;
}

static int set(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  lua_settop(L, 3);
  if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "__newindex");
  const char *family = family_of_key(L, state);
  if (family) {
    gpu_lua_check_writable(L, buffer);
    gpu_family_call(L, state, family, "set", 3, 0);
    return 0;
  }
  size_t position;
  if (!to_position(L, buffer, &position)) {
    char text[GPU_LAYOUT_TEXT_SIZE];
    return luaL_error(L,
                      lua_type(L, 2) == LUA_TNUMBER ? "index %s is out of range for %s"
                                                    : "cannot set field '%s' of %s",
                      luaL_tolstring(L, 2, NULL), gpu_layout_text(&buffer->layout, text));
  }
  gpu_lua_check_writable(L, buffer);
  if (buffer->layout.rank > 1) {
    push_row(L, state, buffer, position);
    gpu_lua_write(L, state, 4, 3);
    return 0;
  }
  gpu_element element;
  if (!gpu_lua_to_element(L, 3, buffer->layout.type, &element)) {
    const char *place = lua_pushfstring(L, " at [%I]", (lua_Integer)position + 1);
    return luaL_error(L, "%s", gpu_lua_push_misfit(L, 3, buffer->layout.type, place));
  }
  gpu_error error;
  if (!gpu_element_set(element_range(L, buffer, position, true), &element, &error))
    gpu_lua_raise(L, &error);
  return 0;
}

static int length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)gpu_lua_check_buffer(L, gpu_lua_state(L), 1)->layout.shape[0]);
  return 1;
}

void gpu_lua_define_buffers(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__index", get},      {"__newindex", set},
                                         {"__len", length},     {"__gc", collect},
                                         {"__close", free_now}, {"__tostring", gpu_buffer_print},
                                         {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_BUFFER, "buffer", metamethods, gpu_contents_methods);
  gpu_lua_push_buffer_methods(L, state);
  gpu_lua_set_functions(L, state, gpu_saving_methods);
  gpu_lua_set_functions(L, state,
                        (const luaL_Reg[]){{"free", free_now}, {"keep", keep}, {NULL, NULL}});
  lua_pop(L, 1);
}

void gpu_lua_push_buffer_methods(lua_State *L, const gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_BUFFER);
  lua_getfield(L, -1, "__index");
  lua_getupvalue(L, -1, 2);
  lua_replace(L, -3);
  lua_pop(L, 1);
}
