#include "lua/dispatch/checks.h"

#include "lua/buffer/arguments.h"
#include "lua/buffer/element.h"
#include "lua/buffer/shape.h"
#include "lua/dispatch/launch.h"
#include "lua/planner/family.h"

/* Takes the first value, a position among those that follow it. They are the script's arguments,
 * and end up at the places that they had in its call. */
static int take_position(lua_State *L) {
  int position = (int)lua_tointeger(L, 1);
  lua_remove(L, 1);
  return position;
}

static int check_buffer(lua_State *L) {
  int index = take_position(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_lua_state(L), index);
  lua_settop(L, index);
  lua_pushboolean(L, buffer->block->pinned != NULL);
  return 2;
}

static int check_writable(lua_State *L) {
  gpu_lua_check_writable(L, gpu_lua_check_buffer(L, gpu_lua_state(L), 1));
  return 0;
}

static int is_buffer(lua_State *L) {
  lua_pushboolean(L, gpu_lua_test(L, gpu_lua_any_state(L), 1, GPU_SLOT_BUFFER) != NULL);
  return 1;
}

static int is_complex(lua_State *L) {
  lua_pushboolean(L, gpu_lua_test_complex(L, gpu_lua_any_state(L), 1) != NULL);
  return 1;
}

static int check_type(lua_State *L) {
  lua_pushstring(L, gpu_type_names[gpu_lua_check_type(L, take_position(L))]);
  return 1;
}

static int check_integer(lua_State *L) {
  lua_pushinteger(L, luaL_checkinteger(L, take_position(L)));
  return 1;
}

static int check_number(lua_State *L) {
  lua_pushnumber(L, luaL_checknumber(L, take_position(L)));
  return 1;
}

static int check_callable(lua_State *L) {
  int index = take_position(L);
  gpu_lua_check_callable(L, index);
  lua_settop(L, index);
  return 1;
}

static int check_shape(lua_State *L) {
  gpu_layout layout = {.type = gpu_lua_check_type(L, 1)};
  lua_remove(L, 1);
  gpu_lua_check_shape(L, gpu_lua_state(L), take_position(L), &layout);
  gpu_lua_push_lengths(L, &layout);
  return 1;
}

static int check_no_more(lua_State *L) {
  const char *advice = lua_tostring(L, 1); /* the family's code keeps this constant alive */
  int strays = lua_toboolean(L, 2) ? GPU_STRAY_MESSAGE : 0;
  lua_remove(L, 1);
  lua_remove(L, 1);
  gpu_lua_check_no_more(L, take_position(L), strays, advice);
  return 0;
}

static int type_name(lua_State *L) {
  lua_pushstring(L, gpu_lua_type_name(L, take_position(L)));
  return 1;
}

static int characters(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  lua_newtable(L);
  lua_newtable(L);
  for (size_t i = 0; i < size; i++) {
    lua_pushinteger(L, (unsigned char)text[i]);
    lua_rawseti(L, -3, (lua_Integer)i + 1);
    lua_pushlstring(L, text + i, 1);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 2;
}

static int to_word(lua_State *L) {
  gpu_type type = gpu_lua_check_type(L, 1);
  gpu_element element = {{0}};
  if (gpu_lua_to_element(L, 2, type, &element)) {
    gpu_lua_push_word(L, element.words[0]);
    return 1;
  }
  const char *reason = gpu_lua_push_misfit(L, 2, type, "");
  lua_pushnil(L);
  lua_pushstring(L, reason);
  return 2;
}

static int refuse(lua_State *L) {
  if (lua_isnil(L, 1)) return luaL_error(L, "%s", lua_tostring(L, 2));
  gpu_lua_bad_argument(L, (int)lua_tointeger(L, 1), "%s", lua_tostring(L, 2));
}

static int log_message(lua_State *L) {
  gpu_lua_log(L, gpu_lua_state(L), (gpu_log_level)luaL_checkoption(L, 1, NULL, gpu_log_names),
              lua_tostring(L, 2));
  return 0;
}

static int find_caller(lua_State *L) {
  lua_Debug caller;
  gpu_family_find_caller(L, &caller);
  lua_pushfstring(L, "%s:%d", caller.short_src, caller.currentline);
  lua_pushstring(L, caller.short_src);
  lua_pushinteger(L, caller.currentline);
  return 3;
}

const luaL_Reg gpu_check_primitives[] = {{"check_buffer", check_buffer},
                                         {"check_writable", check_writable},
                                         {"is_buffer", is_buffer},
                                         {"is_complex", is_complex},
                                         {"check_type", check_type},
                                         {"check_integer", check_integer},
                                         {"check_number", check_number},
                                         {"check_callable", check_callable},
                                         {"check_shape", check_shape},
                                         {"check_no_more", check_no_more},
                                         {"type_name", type_name},
                                         {"characters", characters},
                                         {"word", to_word},
                                         {"refuse", refuse},
                                         {"log", log_message},
                                         {"caller", find_caller},
                                         {NULL, NULL}};
