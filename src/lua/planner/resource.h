/* The files that are built into the module. */
#ifndef GPU_LUA_RESOURCE_H
#define GPU_LUA_RESOURCE_H

#include <stddef.h>

/* The bundled files, "lua/gpu/show.lua" and "kernels/tuned/sort.cl", with a hash of all sources. */
typedef struct {
  const char *name;
  const unsigned char *data;
  size_t size;
} gpu_resource;

extern const gpu_resource gpu_resources[]; /* ends with a NULL name */
extern const char gpu_build_id[];

const gpu_resource *gpu_resource_find(const char *name);

#endif
