#include "lua/doctor.h"

#include "lua/planner/planner.h"

static int print_report(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(2));
  return 1;
}

static int save_report(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  return gpu_lua_save_text(L, gpu_lua_state(L), lua_tostring(L, lua_upvalueindex(2)));
}

/* Sets `name` in the table on top to a function that holds a field of the diagnosis. */
static void bind(lua_State *L, int diagnosis, const char *field, const char *name,
                 lua_CFunction function) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_getfield(L, diagnosis, field);
  lua_pushcclosure(L, function, 2);
  lua_setfield(L, -2, name);
}

static int doctor(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_forbid(L, state->limits.no_files, "files, which the doctor reads");
  if (gpu_lua_check_options(L, 1, (const char *const[]){"from", NULL}) &&
      lua_getfield(L, 1, "from") != LUA_TNIL) {
    if (lua_type(L, -1) != LUA_TSTRING) gpu_lua_bad_argument(L, 1, "a path expected for 'from'");
    lua_replace(L, 1);
    lua_pushstring(L, gpu_lua_check_text(L, 1));
    gpu_planner_call(L, state, "gpu.doctor", "read", 1);
  } else {
    lua_pushlightuserdata(L, state);
    gpu_planner_call(L, state, "gpu.doctor", "examine", 1);
  }
  int diagnosis = lua_gettop(L);
  if (!lua_istable(L, diagnosis)) {
    luaL_pushfail(L);
    lua_insert(L, diagnosis);
    return 2;
  }
  lua_getfield(L, diagnosis, "report");
  lua_createtable(L, 0, 2);
  bind(L, diagnosis, "text", "__tostring", print_report);
  lua_createtable(L, 0, 1);
  bind(L, diagnosis, "facts", "save", save_report);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  return 1;
}

const luaL_Reg gpu_doctor_functions[] = {{"doctor", doctor}, {NULL, NULL}};
