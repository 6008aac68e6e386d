/* Tells which closures are of one function, though Lua's API does not show their prototypes. */
#ifndef GPU_LUA_PROTOTYPE_H
#define GPU_LUA_PROTOTYPE_H

#include "lua/state.h"

/* Pushes an integer that is equal for functions with the same bytecode and lines, or the same C
 * address, and for no others. Only a closure's first call dumps it. After very many functions all
 * get new numbers, so that a script which loads them without end does not grow. */
void gpu_lua_push_prototype(lua_State *L, gpu_state *state, int index);

/* Gives the state an empty table of those numbers. */
void gpu_lua_forget_prototypes(lua_State *L, gpu_state *state);

#endif
