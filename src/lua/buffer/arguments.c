#include "lua/buffer/arguments.h"

#include "base/element.h"
#include "lua/state.h"

static bool is_stray(lua_State *L, int index, int strays) {
  switch (lua_type(L, index)) {
  case LUA_TNIL: return true;
  case LUA_TNUMBER: return strays & GPU_STRAY_NUMBER;
  case LUA_TSTRING:
    return strays & GPU_STRAY_MESSAGE && gpu_type_named(lua_tostring(L, index)) == GPU_TYPE_COUNT;
  default: return false;
  }
}

void gpu_lua_check_no_more(lua_State *L, int first, int strays, const char *advice) {
  for (int index = first; index <= lua_gettop(L); index++)
    if (!is_stray(L, index, strays)) gpu_lua_bad_argument(L, index, "nothing expected; %s", advice);
}
