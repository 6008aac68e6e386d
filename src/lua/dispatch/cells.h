/* The primitives by which the graph of a fused call uses the blocks that it holds. A cell is the
 * number that it has for one of them. */
#ifndef GPU_LUA_DISPATCH_CELLS_H
#define GPU_LUA_DISPATCH_CELLS_H

#include <lauxlib.h>

extern const luaL_Reg gpu_cell_primitives[];

#endif
