#include "lua/dispatch/ops.h"

void gpu_lua_define_operations(lua_State *L, gpu_state *state) {
  static const luaL_Reg *const methods[] = {
      gpu_reduce_methods, gpu_scan_methods, gpu_sort_methods, gpu_arrange_methods,
      gpu_matmul_methods, gpu_map_methods,  gpu_fold_methods};
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_OPERATIONS);
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_APPLIED);
  gpu_lua_push_slot(L, state, GPU_SLOT_BUFFER);
  gpu_lua_set_functions(L, state, gpu_arithmetic_metamethods);
  lua_getfield(L, -1, "__index");
  lua_getupvalue(L, -1, 2);
  for (size_t i = 0; i < GPU_COUNT(methods); i++) gpu_lua_set_functions(L, state, methods[i]);
  lua_pop(L, 3);
}
