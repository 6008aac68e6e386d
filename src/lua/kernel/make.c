#include "lua/kernel/make.h"

#include "lua/kernel/function.h"
#include "lua/kernel/launch.h"

int gpu_make_kernel(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  if (lua_isfunction(L, first)) return gpu_make_function(L, state, context, first);
  if (lua_type(L, first) != LUA_TSTRING && !lua_istable(L, first))
    luaL_typeerror(L, first, "function, string or table");
  if (gpu_make_program(L, state, context, first) == 2) return 2;
  int program = lua_gettop(L);
  gpu_lua_push_request(L, program);
  lua_getfield(L, -1, "name");
  gpu_lua_push_kernel(L, state, program, lua_tostring(L, -1), lua_isnil(L, -1) ? first : first + 1);
  return 1;
}

static int find_kernel(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_check(L, state, 1, GPU_SLOT_PROGRAM);
  gpu_lua_push_kernel(L, state, 1, lua_isnoneornil(L, 2) ? NULL : gpu_lua_check_text(L, 2), 2);
  return 1;
}

void gpu_lua_define_kernels(lua_State *L, gpu_state *state) {
  gpu_lua_define_program_type(L, state, find_kernel);
  gpu_lua_define_kernel_type(L, state, gpu_kernel_launch);
}
