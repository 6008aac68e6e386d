/* Textures and samplers as the arguments of a C kernel. */
#ifndef GPU_LUA_KERNEL_IMAGES_H
#define GPU_LUA_KERNEL_IMAGES_H

#include "lua/state.h"

/* Where a launch keeps one argument. */
typedef struct {
  gpu_argument *argument;
  gpu_block **block;
  uint64_t *value;
} gpu_argument_place;

/* Reads the value at `index` for a parameter that is an image, a sampler or an object, or raises.
 * `position` is the one that the caller sees. It allocates nothing until it raises. */
void gpu_lua_read_image(lua_State *L, const gpu_kernel *kernel, const gpu_parameter *parameter,
                        int index, int position, gpu_argument_place place);

#endif
