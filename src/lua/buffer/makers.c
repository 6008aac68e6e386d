#include "lua/buffer/makers.h"

#include "lua/buffer/contents.h"
#include "lua/buffer/create.h"
#include "lua/buffer/foreign.h"
#include "lua/buffer/shape.h"
#include "lua/buffer/table.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"

static int make(lua_State *L, gpu_state *state, gpu_context *context, int first, bool pinned) {
  gpu_layout layout = {.type = gpu_lua_check_type(L, first)};
  int source = first + 1, result = lua_gettop(L) + 1;
  bool from_buffer = gpu_lua_test(L, state, source, GPU_SLOT_BUFFER) != NULL;
  if (from_buffer && gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "copy");
  if (from_buffer || lua_istable(L, source))
    luaL_argcheck(L, lua_isnoneornil(L, source + 1), source + 1,
                  "nothing expected after the source; reshape the result");
  if (from_buffer) {
    gpu_lua_push_copy(L, state, source, layout.type, context, pinned);
  } else if (lua_istable(L, source)) {
    gpu_lua_measure_table(L, source, &layout);
    gpu_lua_push_buffer(L, state, context, &layout, pinned);
    gpu_lua_read_table(L, state, source, &layout, result, false);
  } else {
    luaL_argcheck(L, lua_type(L, source) != LUA_TSTRING, source,
                  "size, table or buffer expected, got string; frombytes takes raw bytes");
    gpu_lua_check_shape(L, state, source, &layout);
    gpu_lua_push_buffer(L, state, context, &layout, pinned);
    gpu_lua_fill(L, state, result, "", 1);
  }
  return 1;
}

int gpu_make_buffer(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  return make(L, state, context, first, false);
}

int gpu_make_pinned(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  return make(L, state, context, first, true);
}

int gpu_make_empty(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_layout layout = {.type = gpu_lua_check_type(L, first)};
  gpu_lua_check_shape(L, state, first + 1, &layout);
  gpu_lua_push_buffer(L, state, context, &layout, false);
  if (state->limited) gpu_lua_fill(L, state, lua_gettop(L), "", 1);
  return 1;
}

int gpu_make_frombytes(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_layout layout = {gpu_lua_check_type(L, first), 1, {0}};
  void *memory;
  size_t length, size = gpu_type_sizes[layout.type];
  if (!gpu_lua_test_foreign(L, state, first + 1, &memory, &length)) {
    luaL_checktype(L, first + 1, LUA_TSTRING);
    memory = (void *)lua_tolstring(L, first + 1, &length);
  }
  layout.shape[0] = length / size;
  if (lua_gettop(L) > first + 1) {
    char text[GPU_LAYOUT_TEXT_SIZE];
    size_t bytes = gpu_lua_check_shape(L, state, first + 2, &layout);
    if (bytes != length)
      gpu_lua_bad_argument(L, first + 1, "%zu bytes expected for %s, got %zu", bytes,
                           gpu_layout_text(&layout, text), length);
  } else if (length % size != 0) {
    gpu_lua_bad_argument(L, first + 1, "a multiple of %zu bytes expected, got %zu", size, length);
  }
  gpu_lua_push_buffer(L, state, context, &layout, false);
  gpu_lua_upload(L, state, lua_gettop(L), memory);
  return 1;
}
