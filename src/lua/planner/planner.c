#include "lua/planner/planner.h"

#include "lua/memory.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_ROOM ((size_t)32 << 20) /* memory that is enough for most calls */
#define IDLE_KIBIBYTES 4096 /* what the planner may hold between calls without a collection */

GPU_DEFINE_ACCESS(gpu_script_access);

void gpu_planner_send(lua_State *L, lua_State *planner, int count) {
  int below = lua_gettop(L) - count;
  if (!planner || !gpu_planner_receive(planner, L, count))
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  lua_settop(L, below);
}

static int fetch_result(lua_State *L) {
  gpu_planner_give(lua_touserdata(L, 1), L);
  return 1;
}

int gpu_planner_fetch(lua_State *L, lua_State *planner) {
  int top = gpu_planner_access.top(planner);
  lua_pushcfunction(L, fetch_result);
  lua_pushlightuserdata(L, planner);
  int status = lua_pcall(L, 1, 1, 0);
  gpu_planner_access.set_top(planner, top);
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
    state->planner = gpu_planner_open(allocator, allocator_data);
    state->close_planner = gpu_planner_close;
  }
  lua_State *planner = state->planner;
  gpu_planner_send(L, planner, count);
  bool succeeded = gpu_planner_run(planner, state->add_natives, module, name, count);
  int fetched = gpu_planner_fetch(L, planner);
  gpu_planner_access.set_top(planner, -2);
  gpu_planner_collect(planner, IDLE_KIBIBYTES);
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
