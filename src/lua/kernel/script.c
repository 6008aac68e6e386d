#include "lua/kernel/script.h"

#include "lua/buffer/buffer.h"
#include "lua/planner/inside/access.h"
#include "lua/texture/object.h"

#include <string.h>

#define MOST_INTRINSICS 256

static const gpu_access *const its = &gpu_script_access;

static const gpu_script *check_script(lua_State *L) {
  const gpu_script *script = lua_touserdata(L, 1);
  if (!its->has_room(script->values, LUA_MINSTACK)) luaL_error(L, "not enough memory");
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
  uintptr_t builtin = its->builtin(values, handle);
  gpu_lua_set_integer(L, "handle", (uint64_t)handle);
  gpu_lua_set_integer(L, "address", builtin ? builtin : (uintptr_t)its->pointer(values, handle));
  if (its->type(values, handle) == LUA_TFUNCTION) return builtin ? "builtin" : "function";
  if (its->type(values, handle) == LUA_TTABLE) {
    gpu_lua_set_integer(L, "length", its->length(values, handle));
    if (its->get_metatable(values, handle)) {
      gpu_lua_set_integer(L, "metatable", (uintptr_t)its->pointer(values, -1));
      its->set_top(values, -2);
    }
    return "table";
  }
  if (its->test(values, script->state, handle, GPU_SLOT_COMPLEX)) return "complex";
  const gpu_texture *texture = its->test(values, script->state, handle, GPU_SLOT_TEXTURE);
  if (texture) {
    describe_texture(L, texture);
    return "texture";
  }
  const gpu_buffer *buffer = its->test(values, script->state, handle, GPU_SLOT_BUFFER);
  const gpu_layout *shape = its->test(values, script->state, handle, GPU_SLOT_SHAPE);
  if (buffer)
    describe_buffer(L, buffer);
  else if (shape)
    gpu_lua_set_integer(L, "rank", (uint64_t)shape->rank);
  else
    gpu_lua_set_text(L, "name", its->type_name(values, handle));
  return buffer ? "buffer" : shape ? "shape" : "other";
}

/* Pushes what the value on top of the script's values is. An object stays there. */
static int take(lua_State *L, const gpu_script *script) {
  lua_State *values = script->values;
  int type = its->type(values, -1);
  if (type == LUA_TNIL) {
    lua_pushnil(L);
  } else if (type == LUA_TBOOLEAN) {
    lua_pushboolean(L, its->boolean(values, -1));
  } else if (its->is_integer(values, -1)) {
    lua_pushinteger(L, its->integer(values, -1));
  } else if (type == LUA_TNUMBER) {
    lua_pushnumber(L, its->number(values, -1));
  } else if (type == LUA_TSTRING) {
    lua_pushlstring(L, its->text(values, -1), its->length(values, -1));
  } else {
    lua_newtable(L);
    gpu_lua_set_text(L, "kind", describe_object(L, script, its->top(values)));
    return 1;
  }
  its->set_top(values, -2);
  return 1;
}

static int argument(lua_State *L) {
  const gpu_script *script = check_script(L);
  its->push_value(script->values, check_handle(L) + 1);
  return take(L, script);
}

/* Making the key in the script's state could run its collector, so a name is searched for. */
static int field(lua_State *L) {
  const gpu_script *script = check_script(L);
  lua_State *values = script->values;
  int table = check_handle(L);
  if (lua_isinteger(L, 3)) {
    its->get_element(values, table, lua_tointeger(L, 3));
    return take(L, script);
  }
  size_t length;
  const char *key = luaL_checklstring(L, 3, &length);
  for (its->push_nil(values); its->next(values, table); its->set_top(values, -2)) {
    if (its->type(values, -2) != LUA_TSTRING || its->length(values, -2) != length ||
        memcmp(its->text(values, -2), key, length) != 0)
      continue;
    its->remove(values, -2);
    return take(L, script);
  }
  lua_pushnil(L);
  return 1;
}

static int keys(lua_State *L) {
  const gpu_script *script = check_script(L);
  lua_State *values = script->values;
  int table = check_handle(L), top = its->top(values);
  lua_Integer most = luaL_checkinteger(L, 3), count = 0;
  lua_newtable(L);
  for (its->push_nil(values); count < most && its->next(values, table); its->set_top(values, -2)) {
    if (its->type(values, -2) != LUA_TSTRING && !its->is_integer(values, -2)) continue;
    its->push_value(values, -2);
    take(L, script);
    lua_rawseti(L, -2, ++count);
  }
  its->set_top(values, top);
  return 1;
}

/* Gives words for the keys that a table has beside those from 1 to its length: "gaps" for other
 * integers, "names" for strings, and "others" for the rest. */
static int survey(lua_State *L) {
  lua_State *values = check_script(L)->values;
  int table = check_handle(L);
  lua_Unsigned length = its->length(values, table);
  bool gaps = false, names = false, others = false;
  for (its->push_nil(values); its->next(values, table); its->set_top(values, -2)) {
    bool is_integer = its->is_integer(values, -2), is_name = its->type(values, -2) == LUA_TSTRING;
    gaps |= is_integer && (lua_Unsigned)its->integer(values, -2) - 1 >= length;
    names |= is_name;
    others |= !is_integer && !is_name;
  }
  lua_pushfstring(L, "%s %s %s", gaps ? "gaps" : "", names ? "names" : "", others ? "others" : "");
  return 1;
}

static int length(lua_State *L) {
  const gpu_buffer *buffer = its->pointer(check_script(L)->values, check_handle(L));
  lua_pushinteger(L, (lua_Integer)buffer->layout.shape[luaL_checkinteger(L, 3) - 1]);
  return 1;
}

static int metatable(lua_State *L) {
  const gpu_script *script = check_script(L);
  return its->get_metatable(script->values, check_handle(L)) ? take(L, script) : 0;
}

static int upvalue(lua_State *L) {
  const gpu_script *script = check_script(L);
  int function = check_handle(L), index = (int)luaL_checkinteger(L, 3);
  void *variable = its->get_upvalue(script->values, function, index);
  luaL_argcheck(L, variable, 3, "no such upvalue");
  take(L, script);
  lua_pushlightuserdata(L, variable);
  return 2;
}

static int dump(lua_State *L) {
  const gpu_script *script = check_script(L);
  gpu_text *text = &script->state->bytecode;
  its->push_value(script->values, check_handle(L));
  gpu_lua_dump(script->values, text);
  its->set_top(script->values, -2);
  if (text->failed) return luaL_error(L, "not enough memory");
  lua_pushlstring(L, text->data, text->size);
  return 1;
}

/* Drops the objects above a position. */
static int forget(lua_State *L) {
  const gpu_script *script = lua_touserdata(L, 1);
  its->set_top(script->values, check_handle(L));
  return 0;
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

typedef struct {
  struct {
    char name[32];
    uintptr_t builtin;
  } items[MOST_INTRINSICS];
  int count;
} intrinsics;

static void note_intrinsic(const char *prefix, const char *name, uintptr_t builtin, void *data) {
  intrinsics *list = data;
  if (list->count == MOST_INTRINSICS) return;
  snprintf(list->items[list->count].name, sizeof list->items->name, "%s%s", prefix, name);
  list->items[list->count++].builtin = builtin;
}

void gpu_script_add_natives(lua_State *planner, gpu_intrinsics list_intrinsics) {
  static const luaL_Reg functions[] = {
      {"argument", argument}, {"field", field},         {"keys", keys},       {"survey", survey},
      {"length", length},     {"metatable", metatable}, {"upvalue", upvalue}, {"dump", dump},
      {"address", address},   {"device", device},       {"forget", forget},   {NULL, NULL}};
  luaL_setfuncs(planner, functions, 0);
  lua_newtable(planner);
  intrinsics list = {.count = 0};
  list_intrinsics(note_intrinsic, &list);
  for (int i = 0; i < list.count; i++)
    gpu_lua_set_integer(planner, list.items[i].name, list.items[i].builtin);
  lua_setfield(planner, -2, "intrinsics");
}
