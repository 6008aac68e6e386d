/* The primitives by which the graph of a fused call holds blocks. A cell is the number that it has
 * for one of them. */
#ifndef GPU_LUA_DISPATCH_CELLS_H
#define GPU_LUA_DISPATCH_CELLS_H

#include "lua/buffer/buffer.h"

/* Holds the operation whose parts are on top, as `gpu_lua_hold` takes them. It only pops them, and
 * gives false, if one is memory that the host or a program may use unseen. */
bool gpu_cells_hold(lua_State *L, gpu_state *state, int count);

extern const luaL_Reg gpu_cell_primitives[];

#endif
