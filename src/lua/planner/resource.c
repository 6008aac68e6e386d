#include "lua/planner/resource.h"

#include <string.h>

const gpu_resource *gpu_resource_find(const char *name) {
  for (const gpu_resource *resource = gpu_resources; resource->name; resource++)
    if (strcmp(resource->name, name) == 0) return resource;
  return NULL;
}
