/* The primitives of b:show(): what the terminal can do, and drawing in it. */
#ifndef GPU_LUA_DISPATCH_TERMINAL_H
#define GPU_LUA_DISPATCH_TERMINAL_H

#include "lua/state.h"

extern const luaL_Reg gpu_terminal_primitives[];

#endif
