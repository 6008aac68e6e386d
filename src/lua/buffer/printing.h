/* Printing a buffer: the elements at its edges, for gpu.show to lay out. */
#ifndef GPU_LUA_BUFFER_PRINTING_H
#define GPU_LUA_BUFFER_PRINTING_H

#include "lua/buffer/buffer.h"

int gpu_buffer_print(lua_State *L);

#endif
