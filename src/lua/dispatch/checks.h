/* The primitives with which a family checks its arguments and reports errors.
 * lua/meta/primitives.lua describes them. */
#ifndef GPU_LUA_DISPATCH_CHECKS_H
#define GPU_LUA_DISPATCH_CHECKS_H

#include "lua/state.h"

extern const luaL_Reg gpu_check_primitives[];

#endif
