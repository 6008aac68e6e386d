/* The least that a host needs: it gives a script the module, under limits. */
#include <lauxlib.h>
#include <luagpu.h>
#include <lualib.h>
#include <stdio.h>

static const char script[] = "local x = gpu.range('i32', 1, 100)\n"
                             "gpu.kernel(function(i) x[i] = x[i] * x[i] end)(#x)\n"
                             "print('the sum of the squares is ' .. x:sum())";

/* It can raise, so it runs in protected mode. */
static int run(lua_State *L) {
  luaL_requiref(L, LUA_GNAME, luaopen_base, 1);
  luaL_requiref(L, "gpu", luaopen_gpu, 1);
  luagpu_setlimits(L, &(luagpu_Limits){sizeof(luagpu_Limits), .memory = 64 << 20});
  return luaL_dostring(L, script) ? lua_error(L) : 0;
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  lua_pushcfunction(L, run);
  int failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
