#include "lua/kernel/script.h"

#include "lua/buffer/buffer.h"
#include "lua/complex.h"
#include "lua/planner/intrinsics.h"
#include "lua/texture/object.h"

#include <string.h>

static const gpu_script *check_script(lua_State *L) {
  const gpu_script *script = lua_touserdata(L, 1);
  if (!lua_checkstack(script->values, LUA_MINSTACK)) luaL_error(L, "not enough memory");
  return script;
}

static int check_handle(lua_State *L) {
  return (int)luaL_checkinteger(L, 2);
}

static void push_device(lua_State *L, gpu_context *context) {
  lua_createtable(L, 0, 5);
  lua_pushlightuserdata(L, context);
  lua_setfield(L, -2, "context");
  gpu_lua_set_text(L, "id", context->device->id);
  gpu_lua_set_text(L, "name", context->device->name);
  gpu_lua_set_boolean(L, "f64", context->device->f64);
  gpu_lua_set_boolean(L, "atomics64", context->device->atomics64);
  gpu_lua_set_boolean(L, "short_loops", context->device->short_loops);
  gpu_lua_set_boolean(L, "mesa", strstr(context->device->driver, "rusticl") != NULL);
  gpu_lua_set_boolean(L, "cpu",
                      context->device->type == GPU_TYPE_CPU && !context->device->last_resort);
  gpu_lua_set_boolean(L, "takes_offsets", !context->backend->has.offset_arguments);
}

static void describe_buffer(lua_State *L, const gpu_buffer *buffer) {
  gpu_lua_set_text(L, "type", gpu_type_names[buffer->layout.type]);
  gpu_lua_set_integer(L, "rank", (uint64_t)buffer->layout.rank);
  gpu_lua_set_boolean(L, "strided", buffer->strided);
  gpu_lua_set_boolean(L, "repeats", buffer->repeats);
  if (!gpu_buffer_is_live(buffer)) {
    gpu_lua_set_text(L, "problem",
                     buffer->expired ? "has been freed" GPU_EXPIRED : "has been freed");
  } else if (buffer->block->pinned) {
    gpu_lua_set_text(L, "problem", "is pinned host memory; write it to a device buffer");
  } else {
    push_device(L, buffer->block->context);
    lua_setfield(L, -2, "device");
  }
}

static void describe_texture(lua_State *L, const gpu_texture *texture) {
  describe_buffer(L, &texture->texels);
  gpu_lua_set_integer(L, "form", (uint64_t)texture->form);
  gpu_lua_set_integer(L, "channels", (uint64_t)texture->format.channels);
  gpu_lua_set_text(L, "edge", gpu_edge_names[texture->sampler.edge]);
  gpu_lua_set_boolean(L, "linear", texture->sampler.linear);
  gpu_lua_set_boolean(L, "image",
                      gpu_buffer_is_live(&texture->texels) && texture->texels.block->image);
}

/* Fills the table on top of the planner's stack, and returns the object's kind. */
static const char *describe_object(lua_State *L, const gpu_script *script, int handle) {
  lua_State *values = script->values;
  lua_CFunction builtin = lua_tocfunction(values, handle);
  gpu_lua_set_integer(L, "handle", (uint64_t)handle);
  gpu_lua_set_integer(L, "address",
                      builtin ? (uintptr_t)builtin : (uintptr_t)lua_topointer(values, handle));
  if (lua_isfunction(values, handle)) return builtin ? "builtin" : "function";
  if (lua_istable(values, handle)) {
    gpu_lua_set_integer(L, "length", lua_rawlen(values, handle));
    if (lua_getmetatable(values, handle)) {
      gpu_lua_set_integer(L, "metatable", (uintptr_t)lua_topointer(values, -1));
      lua_pop(values, 1);
    }
    return "table";
  }
  if (gpu_lua_test_complex(values, script->state, handle)) return "complex";
  const gpu_texture *texture = gpu_lua_test(values, script->state, handle, GPU_SLOT_TEXTURE);
  if (texture) {
    describe_texture(L, texture);
    return "texture";
  }
  const gpu_buffer *buffer = gpu_lua_test(values, script->state, handle, GPU_SLOT_BUFFER);
  const gpu_layout *shape = gpu_lua_test(values, script->state, handle, GPU_SLOT_SHAPE);
  if (buffer)
    describe_buffer(L, buffer);
  else if (shape)
    gpu_lua_set_integer(L, "rank", (uint64_t)shape->rank);
  else
    gpu_lua_set_text(L, "name", luaL_typename(values, handle));
  return buffer ? "buffer" : shape ? "shape" : "other";
}

/* Pushes what the value on top of the script's values is. An object stays there. */
static int take(lua_State *L, const gpu_script *script) {
  lua_State *values = script->values;
  int type = lua_type(values, -1);
  if (type == LUA_TNIL) {
    lua_pushnil(L);
  } else if (type == LUA_TBOOLEAN) {
    lua_pushboolean(L, lua_toboolean(values, -1));
  } else if (lua_isinteger(values, -1)) {
    lua_pushinteger(L, lua_tointeger(values, -1));
  } else if (type == LUA_TNUMBER) {
    lua_pushnumber(L, lua_tonumber(values, -1));
  } else if (type == LUA_TSTRING) {
    lua_pushlstring(L, lua_tostring(values, -1), lua_rawlen(values, -1));
  } else {
    lua_newtable(L);
    gpu_lua_set_text(L, "kind", describe_object(L, script, lua_gettop(values)));
    return 1;
  }
  lua_pop(values, 1);
  return 1;
}

static int argument(lua_State *L) {
  const gpu_script *script = check_script(L);
  lua_pushvalue(script->values, check_handle(L) + 1);
  return take(L, script);
}

/* Making the key in the script's state could run its collector, so a name is searched for. */
static int field(lua_State *L) {
  const gpu_script *script = check_script(L);
  lua_State *values = script->values;
  int table = check_handle(L);
  if (lua_isinteger(L, 3)) {
    lua_rawgeti(values, table, lua_tointeger(L, 3));
    return take(L, script);
  }
  size_t length;
  const char *key = luaL_checklstring(L, 3, &length);
  for (lua_pushnil(values); lua_next(values, table); lua_pop(values, 1)) {
    if (lua_type(values, -2) != LUA_TSTRING || lua_rawlen(values, -2) != length ||
        memcmp(lua_tostring(values, -2), key, length) != 0)
      continue;
    lua_remove(values, -2);
    return take(L, script);
  }
  lua_pushnil(L);
  return 1;
}

static int keys(lua_State *L) {
  const gpu_script *script = check_script(L);
  lua_State *values = script->values;
  int table = check_handle(L), top = lua_gettop(values);
  lua_Integer most = luaL_checkinteger(L, 3), count = 0;
  lua_newtable(L);
  for (lua_pushnil(values); count < most && lua_next(values, table); lua_pop(values, 1)) {
    if (lua_type(values, -2) != LUA_TSTRING && !lua_isinteger(values, -2)) continue;
    lua_pushvalue(values, -2);
    take(L, script);
    lua_rawseti(L, -2, ++count);
  }
  lua_settop(values, top);
  return 1;
}

/* Gives words for the keys that a table has beside those from 1 to its length: "gaps" for other
 * integers, "names" for strings, and "others" for the rest. */
static int survey(lua_State *L) {
  lua_State *values = check_script(L)->values;
  int table = check_handle(L);
  lua_Unsigned length = lua_rawlen(values, table);
  bool gaps = false, names = false, others = false;
  for (lua_pushnil(values); lua_next(values, table); lua_pop(values, 1)) {
    bool is_integer = lua_isinteger(values, -2), is_name = lua_type(values, -2) == LUA_TSTRING;
    gaps |= is_integer && (lua_Unsigned)lua_tointeger(values, -2) - 1 >= length;
    names |= is_name;
    others |= !is_integer && !is_name;
  }
  lua_pushfstring(L, "%s %s %s", gaps ? "gaps" : "", names ? "names" : "", others ? "others" : "");
  return 1;
}

static int length(lua_State *L) {
  const gpu_buffer *buffer = lua_touserdata(check_script(L)->values, check_handle(L));
  lua_pushinteger(L, (lua_Integer)buffer->layout.shape[luaL_checkinteger(L, 3) - 1]);
  return 1;
}

static int metatable(lua_State *L) {
  const gpu_script *script = check_script(L);
  return lua_getmetatable(script->values, check_handle(L)) ? take(L, script) : 0;
}

static int upvalue(lua_State *L) {
  const gpu_script *script = check_script(L);
  int function = check_handle(L), index = (int)luaL_checkinteger(L, 3);
  luaL_argcheck(L, lua_getupvalue(script->values, function, index), 3, "no such upvalue");
  take(L, script);
  lua_pushlightuserdata(L, lua_upvalueid(script->values, function, index));
  return 2;
}

static int add_piece(lua_State *values, const void *piece, size_t size, void *buffer) {
  (void)values;
  luaL_addlstring(buffer, piece, size);
  return 0;
}

static int dump(lua_State *L) {
  lua_State *values = check_script(L)->values;
  lua_pushvalue(values, check_handle(L));
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  lua_dump(values, add_piece, &buffer, false);
  lua_pop(values, 1);
  luaL_pushresult(&buffer);
  return 1;
}

static int address(lua_State *L) {
  lua_CFunction builtin = lua_tocfunction(L, 1);
  lua_pushinteger(L, (lua_Integer)(uintptr_t)builtin);
  return builtin != NULL;
}

static int device(lua_State *L) {
  push_device(L, lua_touserdata(L, 1));
  return 1;
}

static void add_intrinsics(lua_State *L, const char *table, const luaL_Reg *functions) {
  for (; functions->name; functions++) {
    lua_pushfstring(L, "gpu.%s.%s", table, functions->name);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)functions->func);
    lua_rawset(L, -3);
  }
}

void gpu_script_add_natives(lua_State *planner) {
  static const luaL_Reg functions[] = {
      {"argument", argument}, {"field", field},         {"keys", keys},       {"survey", survey},
      {"length", length},     {"metatable", metatable}, {"upvalue", upvalue}, {"dump", dump},
      {"address", address},   {"device", device},       {NULL, NULL}};
  luaL_setfuncs(planner, functions, 0);
  lua_newtable(planner);
  add_intrinsics(planner, "group", gpu_group_functions);
  add_intrinsics(planner, "atomic", gpu_atomic_functions);
  gpu_lua_set_integer(planner, "gpu.identity", (uintptr_t)gpu_lua_identity);
  lua_setfield(planner, -2, "intrinsics");
}
