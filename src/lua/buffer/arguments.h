/* Arguments beyond those that a function takes. Lua ignores them, but one that NumPy or Torch would
 * give a meaning must not be dropped in silence. */
#ifndef GPU_LUA_ARGUMENTS_H
#define GPU_LUA_ARGUMENTS_H

#include <lua.h>

/* What may trail a call in the last place, and so stays ignored: the count of `gsub`, or the
 * message of `assert`. The name of an element type is never taken for a message. */
enum { GPU_STRAY_NUMBER = 1, GPU_STRAY_MESSAGE = 2, GPU_STRAYS = 3 };

/* Raises if an argument from `first` on is neither nil nor one of the `strays`. `advice` says what
 * the function does instead. */
void gpu_lua_check_no_more(lua_State *L, int first, int strays, const char *advice);

#endif
