/* What bin/lua-gpu needs beyond the public API. It comes here through package.loadlib. */
#include "lua/module.h"
#include "lua/planner/planner.h"
#include "os/terminal.h"

static int to_json(lua_State *L) {
  lua_settop(L, 1);
  gpu_planner_call(L, gpu_lua_state(L), "gpu.json", "encode", 1);
  return 1;
}

static int is_terminal(lua_State *L) {
  lua_pushboolean(L, gpu_os_find_terminal().takes_escapes);
  return 1;
}

static int load_rates(lua_State *L) {
  const gpu_resource *file = gpu_resource_find("lua/gpu/rates.lua");
  if (luaL_loadbufferx(L, (const char *)file->data, file->size, "=bench", "t") != LUA_OK)
    return lua_error(L);
  lua_call(L, 0, 1);
  return 1;
}

LUAGPU_API int luagpu_command_support(lua_State *L);
int luagpu_command_support(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"json", to_json}, {"is_terminal", is_terminal}, {"rates", load_rates}, {NULL, NULL}};
  gpu_state *state = gpu_lua_open_module(L);
  lua_newtable(L);
  gpu_lua_set_functions(L, state, functions);
  return 1;
}
