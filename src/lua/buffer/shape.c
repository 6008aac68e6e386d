#include "lua/buffer/shape.h"

#include <string.h>

void gpu_lua_push_shape(lua_State *L, const gpu_state *state, const gpu_layout *layout) {
  *(gpu_layout *)gpu_lua_new(L, state, GPU_SLOT_SHAPE, sizeof *layout, 0) = *layout;
}

void gpu_lua_push_lengths(lua_State *L, const gpu_layout *layout) {
  lua_createtable(L, layout->rank, 0);
  for (int d = 0; d < layout->rank; d++) {
    lua_pushinteger(L, (lua_Integer)layout->shape[d]);
    lua_rawseti(L, -2, d + 1);
  }
}

void gpu_lua_read_lengths(lua_State *L, int index, gpu_layout *layout) {
  layout->rank = lua_istable(L, index) ? (int)lua_rawlen(L, index) : 1;
  layout->shape[0] = (size_t)lua_tointeger(L, index);
  for (int d = 0; lua_istable(L, index) && d < layout->rank; d++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, d + 1);
    layout->shape[d] = (size_t)lua_tointeger(L, -1);
  }
}

void gpu_lua_push_strides(lua_State *L, const gpu_buffer *buffer) {
  ptrdiff_t strides[GPU_MAX_RANK];
  gpu_buffer_strides(buffer, strides);
  lua_createtable(L, buffer->layout.rank, 0);
  for (int d = 0; d < buffer->layout.rank; d++) {
    lua_pushinteger(L, strides[d]);
    lua_rawseti(L, -2, d + 1);
  }
}

size_t gpu_lua_check_shape(lua_State *L, const gpu_state *state, int first, gpu_layout *layout) {
  int top = lua_gettop(L);
  const gpu_layout *shape = gpu_lua_test(L, state, first, GPU_SLOT_SHAPE);
  if (shape) {
    luaL_argcheck(L, top == first, first + 1, "nothing expected after a shape");
    layout->rank = shape->rank;
    memcpy(layout->shape, shape->shape, sizeof layout->shape);
  } else {
    layout->rank = top > first ? top - first + 1 : 1;
    if (layout->rank > GPU_MAX_RANK)
      gpu_lua_bad_argument(L, first + GPU_MAX_RANK, "a buffer has at most %d dimensions",
                           GPU_MAX_RANK);
    for (int d = 0; d < layout->rank; d++) {
      luaL_argcheck(L, !lua_istable(L, first + d), first + d,
                    "number expected, got table; give the dimensions one by one, or a b.shape");
      if (lua_type(L, first + d) != LUA_TNUMBER) luaL_typeerror(L, first + d, "number");
      lua_Integer length = luaL_checkinteger(L, first + d);
      luaL_argcheck(L, length >= 0, first + d, "a size cannot be negative");
      layout->shape[d] = (lua_Unsigned)length < SIZE_MAX ? (size_t)length : SIZE_MAX;
    }
  }
  size_t bytes = 0;
  luaL_argcheck(L, gpu_layout_bytes(layout, &bytes), first, "the size in bytes overflows");
  return bytes;
}

static const gpu_layout *check_self(lua_State *L) {
  return gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_SHAPE);
}

static int push_dimension(lua_State *L, const gpu_layout *shape, lua_Integer d) {
  if (d < 1 || d > shape->rank) return 0;
  lua_pushinteger(L, (lua_Integer)shape->shape[d - 1]);
  return 1;
}

static int get(lua_State *L) {
  return push_dimension(L, check_self(L), lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0);
}

static int set(lua_State *L) {
  return luaL_error(L, "a shape is read-only; reshape gives a buffer another one");
}

static int length(lua_State *L) {
  lua_pushinteger(L, check_self(L)->rank);
  return 1;
}

static int step(lua_State *L) {
  const gpu_layout *shape = check_self(L);
  lua_pushinteger(L, (lua_Integer)((lua_Unsigned)lua_tointeger(L, 2) + 1));
  return 2 * push_dimension(L, shape, lua_tointeger(L, -1));
}

static int iterate(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushcclosure(L, step, 1);
  lua_pushvalue(L, 1);
  return 2;
}

static int equal(lua_State *L) {
  const gpu_layout *a = gpu_lua_test(L, gpu_lua_any_state(L), 1, GPU_SLOT_SHAPE);
  const gpu_layout *b = gpu_lua_test(L, gpu_lua_any_state(L), 2, GPU_SLOT_SHAPE);
  lua_pushboolean(L, a && b && gpu_layout_same_shape(a, b));
  return 1;
}

static int print(lua_State *L) {
  const gpu_layout *shape = check_self(L);
  char text[GPU_LAYOUT_TEXT_SIZE] = "";
  for (int d = 0; d < shape->rank; d++)
    gpu_append(text, sizeof text, "%s%zu", d ? ", " : "", shape->shape[d]);
  lua_pushfstring(L, "{%s}", text);
  return 1;
}

void gpu_lua_define_shapes(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {
      {"__index", get}, {"__newindex", set},   {"__len", length}, {"__pairs", iterate},
      {"__eq", equal},  {"__tostring", print}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_SHAPE, "shape", metamethods, NULL);
}

void gpu_lua_read_strides(lua_State *L, int index, int rank, ptrdiff_t *strides) {
  for (int d = 0; d < rank; d++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, d + 1);
    strides[d] = (ptrdiff_t)lua_tointeger(L, -1);
  }
}
