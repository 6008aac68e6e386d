#include "lua/planner/planner.h"

#include "lua/memory.h"
#include "lua/planner/native.h"

#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32
#define USUAL_ROOM ((size_t)32 << 20) /* memory that is enough for most calls */
#define IDLE_KIBIBYTES 4096 /* what the planner may hold between calls without a collection */

/* Pushes on `to` a copy of a value of `from`, where nothing is allocated but stack. The table at
 * `seen` in `to` maps the tables met to their copies. A value that is not data arrives as a light
 * userdata, so that it can be refused. */
static void copy(lua_State *to, lua_State *from, int index, int seen, int depth) {
  if (!lua_checkstack(to, 4) || !lua_checkstack(from, 4)) luaL_error(to, "not enough memory");
  index = lua_absindex(from, index);
  int type = lua_type(from, index);
  if (type == LUA_TNIL) {
    lua_pushnil(to);
  } else if (type == LUA_TBOOLEAN) {
    lua_pushboolean(to, lua_toboolean(from, index));
  } else if (lua_isinteger(from, index)) {
    lua_pushinteger(to, lua_tointeger(from, index));
  } else if (type == LUA_TNUMBER) {
    lua_pushnumber(to, lua_tonumber(from, index));
  } else if (type == LUA_TSTRING) {
    lua_pushlstring(to, lua_tostring(from, index), lua_rawlen(from, index));
  } else if (type != LUA_TTABLE || depth == MAX_DEPTH) {
    lua_pushlightuserdata(to, (void *)lua_topointer(from, index));
  } else if (lua_rawgetp(to, seen, lua_topointer(from, index)) == LUA_TNIL) {
    lua_pop(to, 1);
    lua_newtable(to);
    lua_pushvalue(to, -1);
    lua_rawsetp(to, seen, lua_topointer(from, index));
    for (lua_pushnil(from); lua_next(from, index); lua_pop(from, 1)) {
      copy(to, from, -2, seen, depth + 1);
      copy(to, from, -1, seen, depth + 1);
      lua_rawset(to, -3);
    }
  }
}

static int require_bundled(lua_State *planner) {
  const char *module = luaL_checkstring(planner, 1);
  luaL_getsubtable(planner, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  int loaded = lua_gettop(planner);
  if (lua_getfield(planner, loaded, module) != LUA_TNIL) return 1;
  const char *path = luaL_gsub(planner, module, ".", "/");
  const gpu_resource *file = gpu_resource_find(lua_pushfstring(planner, "lua/%s.lua", path));
  if (!file) file = gpu_resource_find(lua_pushfstring(planner, "lua/%s/init.lua", path));
  if (!file) return luaL_error(planner, "no bundled module '%s'", module);
  if (luaL_loadbufferx(planner, (const char *)file->data, file->size,
                       lua_pushfstring(planner, "@%s", file->name), "t") != LUA_OK)
    return lua_error(planner);
  lua_call(planner, 0, 1);
  lua_pushvalue(planner, -1);
  lua_setfield(planner, loaded, module);
  return 1;
}

static void open_libraries(lua_State *planner, gpu_natives add_natives) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math},
                                       {LUA_UTF8LIBNAME, luaopen_utf8}};
  for (size_t i = 0; i < GPU_COUNT(libraries); i++)
    luaL_requiref(planner, libraries[i].name, libraries[i].func, true);
  luaL_requiref(planner, "gpu.native", gpu_native_open, false);
  if (add_natives) add_natives(planner);
  lua_register(planner, "require", require_bundled);
}

typedef struct {
  lua_State *script;
  int first, count;
} sending;

static int receive(lua_State *planner) {
  const sending *values = lua_touserdata(planner, 1);
  lua_newtable(planner);
  for (int i = 0; i < values->count; i++) copy(planner, values->script, values->first + i, 2, 0);
  return values->count;
}

void gpu_planner_send(lua_State *L, lua_State *planner, int count) {
  sending values = {L, lua_gettop(L) - count + 1, count};
  bool sent = planner && lua_checkstack(planner, count + 4);
  if (sent) {
    lua_pushcfunction(planner, receive);
    lua_pushlightuserdata(planner, &values);
    sent = lua_pcall(planner, 1, count, 0) == LUA_OK;
    if (!sent) lua_pop(planner, 1);
  }
  if (!sent) gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  lua_settop(L, values.first - 1);
}

typedef struct {
  lua_State *planner;
  gpu_natives add_natives;
  const char *module, *name;
  int count, status;
} request;

static int run_in_planner(lua_State *planner) {
  const request *call = lua_touserdata(planner, 1);
  if (lua_getglobal(planner, "require") == LUA_TNIL) open_libraries(planner, call->add_natives);
  lua_getglobal(planner, "require");
  lua_pushstring(planner, call->module);
  lua_call(planner, 1, 1);
  lua_getfield(planner, -1, call->name);
  lua_replace(planner, 1);
  lua_settop(planner, 1 + call->count);
  lua_call(planner, call->count, 1);
  return 1;
}

static void run_protected(void *argument) {
  request *call = argument;
  lua_pushcfunction(call->planner, run_in_planner);
  lua_pushlightuserdata(call->planner, call);
  lua_rotate(call->planner, -2 - call->count, 2);
  call->status = lua_pcall(call->planner, 1 + call->count, 1, 0);
}

bool gpu_planner_run(lua_State *planner, gpu_natives add_natives, const char *module,
                     const char *name, int count) {
  request call = {planner, add_natives, module, name, count, LUA_OK};
  gpu_os_in_c_locale(run_protected, &call);
  return call.status == LUA_OK;
}

static int fetch_result(lua_State *L) {
  lua_newtable(L);
  copy(L, lua_touserdata(L, 1), -1, 2, 0);
  return 1;
}

int gpu_planner_fetch(lua_State *L, lua_State *planner) {
  int top = lua_gettop(planner);
  lua_pushcfunction(L, fetch_result);
  lua_pushlightuserdata(L, planner);
  int status = lua_pcall(L, 1, 1, 0);
  lua_settop(planner, top);
  return status;
}

void gpu_planner_raise(lua_State *L) {
  if (!lua_istable(L, -1)) {
    const char *text = lua_tostring(L, -1);
    if (strstr(text, "not enough memory")) gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "%s", text);
    luaL_error(L, "gpu: internal error: %s", text);
  }
  lua_getfield(L, -1, "kind");
  lua_getfield(L, -2, "message");
  lua_getfield(L, -3, "position");
  if (lua_isinteger(L, -1)) luaL_argerror(L, (int)lua_tointeger(L, -1), lua_tostring(L, -2));
  luaL_error(L, "gpu: %s: %s", lua_tostring(L, -3), lua_tostring(L, -2));
  abort();
}

void gpu_planner_call(lua_State *L, gpu_state *state, const char *module, const char *name,
                      int count) {
  gpu_lua_make_room(L, state, USUAL_ROOM);
  if (!state->planner) {
    void *allocator_data;
    lua_Alloc allocator = lua_getallocf(L, &allocator_data);
    state->planner = lua_newstate(allocator, allocator_data);
  }
  lua_State *planner = state->planner;
  gpu_planner_send(L, planner, count);
  bool succeeded = gpu_planner_run(planner, state->add_natives, module, name, count);
  int fetched = gpu_planner_fetch(L, planner);
  lua_pop(planner, 1);
  if (lua_gc(planner, LUA_GCCOUNT) > IDLE_KIBIBYTES) lua_gc(planner, LUA_GCCOLLECT);
  if (fetched != LUA_OK) lua_error(L);
  if (!succeeded) gpu_planner_raise(L);
}

static int print_form(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  gpu_planner_call(L, gpu_lua_state(L), "gpu.show", lua_tostring(L, lua_upvalueindex(2)), 1);
  return 1;
}

void gpu_planner_make_printable(lua_State *L, gpu_state *state, const char *form) {
  gpu_lua_push_slot(L, state, GPU_SLOT_PRINTERS);
  if (lua_getfield(L, -1, form) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushlightuserdata(L, state);
    lua_pushstring(L, form);
    lua_pushcclosure(L, print_form, 2);
    lua_setfield(L, -2, "__tostring");
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, form);
  }
  lua_setmetatable(L, -3);
  lua_pop(L, 1);
}
