#include "lua/kernel/call.h"

void gpu_lua_push_variant(lua_State *L, const gpu_plan *plan) {
  lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_PLANS);
  lua_rawgetp(L, -1, plan);
  lua_replace(L, -2);
}
