#include "lua/planner/family.h"

#include "lua/planner/lacking.h"
#include "lua/planner/planner.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "gpu.array."

static int type_of(lua_State *L) {
  lua_pushstring(L, luaL_typename(L, 1));
  return 1;
}

static int select_from(lua_State *L) {
  int count = lua_gettop(L) - 1, first = (int)lua_tointeger(L, 1);
  if (lua_isinteger(L, 1)) return first > count ? 0 : count - first + 1;
  lua_pushinteger(L, count);
  return 1;
}

static int next_key(lua_State *L) {
  lua_settop(L, 2);
  return 2 * lua_next(L, 1);
}

static int to_string(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

static int open_math(lua_State *L) {
  gpu_lua_push_library(L, luaopen_math);
  if (GPU_LUAJIT) gpu_lacking_add_math(L);
  return 1;
}

static int open_table(lua_State *L) {
  gpu_lua_push_library(L, luaopen_table);
  if (GPU_LUAJIT) gpu_lacking_add_table(L);
  return 1;
}

static void load(lua_State *L, gpu_state *state, const gpu_resource *file, const char *name) {
  const char *source = (const char *)file->data;
  size_t size = file->size;
  if (GPU_LUAJIT) {
    lua_pushlstring(L, source, size);
    gpu_planner_call(L, state, "gpu.dialect", "rewrite", 1);
    source = lua_tolstring(L, -1, &size);
  }
  if (luaL_loadbufferx(L, source, size, name, "t") != LUA_OK) lua_error(L);
}

/* The globals also hold each module under its name, or until it is loaded, a function for it. */
static int require_family(lua_State *L) {
  const char *module = lua_tostring(L, 1);
  gpu_lua_push_slot(L, gpu_lua_any_state(L), GPU_SLOT_FAMILIES);
  int globals = lua_gettop(L), type = lua_getfield(L, globals, module);
  if (type == LUA_TTABLE) return 1;
  if (type == LUA_TNIL) {
    const char *path = lua_pushfstring(L, "lua/%s.lua", luaL_gsub(L, module, ".", "/"));
    const gpu_resource *file = gpu_resource_find(path);
    if (!file) return luaL_error(L, "no bundled module '%s'", module);
    load(L, gpu_lua_any_state(L), file, lua_pushfstring(L, "=%s", module));
    lua_pushvalue(L, globals);
    lua_setupvalue(L, -2, 1);
  }
  lua_call(L, 0, 1);
  if (lua_isnil(L, -1)) lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, globals, module);
  return 1;
}

void gpu_family_prepare(lua_State *L, gpu_state *state, lua_CFunction open) {
  static const luaL_Reg functions[] = {{"require", require_family}, {"type", type_of},
                                       {"select", select_from},     {"next", next_key},
                                       {"tostring", to_string},     {NULL, NULL}};
  lua_newtable(L);
  gpu_lua_set_functions(L, state, functions);
  gpu_lua_set_functions(
      L, state,
      (const luaL_Reg[]){
          {PREFIX "primitives", open}, {"math", open_math}, {"table", open_table}, {NULL, NULL}});
  gpu_lua_set_slot(L, state, GPU_SLOT_FAMILIES);
}

void gpu_family_push(lua_State *L, gpu_state *state, const char *module) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_lua_push_slot(L, state, GPU_SLOT_FAMILIES);
  if (lua_getfield(L, -1, module) != LUA_TTABLE) {
    const char *const needed[] = {"math", "table", module};
    for (size_t i = 0; i < GPU_COUNT(needed); i++) {
      lua_pop(L, 1);
      lua_getfield(L, -1, "require");
      lua_pushstring(L, needed[i]);
      lua_call(L, 1, 1);
    }
  }
  lua_replace(L, -2);
}

void gpu_family_call(lua_State *L, gpu_state *state, const char *module, const char *name,
                     int count, int results) {
  gpu_family_push(L, state, module);
  lua_getfield(L, -1, name);
  lua_replace(L, -2);
  lua_insert(L, -1 - count);
  if (lua_pcall(L, count, results, 0) != LUA_OK) gpu_family_raise(L);
}

void gpu_family_raise(lua_State *L) {
  const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  if (strncmp(text, PREFIX, strlen(PREFIX)) != 0 || !strstr(text, ": ")) lua_error(L);
  text = strstr(text, ": ") + 2;
  static const char argument[] = "bad argument #";
  const char *reason = strstr(text, "' (");
  if (reason && strncmp(text, argument, strlen(argument)) == 0)
    gpu_lua_bad_argument(L, (int)strtol(text + strlen(argument), NULL, 10), "%.*s",
                         (int)strlen(reason) - 4, reason + 3);
  luaL_error(L, "%s", text);
  abort();
}

void gpu_family_find_caller(lua_State *L, lua_Debug *caller) {
  for (int level = 1; lua_getstack(L, level, caller); level++)
    if (lua_getinfo(L, "S", caller) && caller->what[0] != 'C' &&
        strncmp(caller->short_src, PREFIX, strlen(PREFIX)) != 0 && lua_getinfo(L, "l", caller) &&
        caller->currentline > 0)
      return;
  *caller = (lua_Debug){.short_src = "?"};
}
