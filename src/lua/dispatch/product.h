/* The primitive that offers a matrix product to the vendor's library. */
#ifndef GPU_LUA_DISPATCH_PRODUCT_H
#define GPU_LUA_DISPATCH_PRODUCT_H

#include "lua/state.h"

int gpu_lua_offer_product(lua_State *L);

#endif
