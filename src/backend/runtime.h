/* A vendor's own runtime library, which is not loaded on a machine that has none of its cards. */
#ifndef GPU_BACKEND_RUNTIME_H
#define GPU_BACKEND_RUNTIME_H

#include "backend/backend.h"

struct gpu_runtime {
  const char *vendor;
  unsigned pci_vendor;
  const char *const *names; /* of the library, best first; ends with NULL */
  const char *const *signs; /* patterns of files that its kernel driver makes; ends with NULL */
  /* Whether this file is the vendor's own. Another, which imitates it, may need no card. */
  bool (*is_genuine)(const char *path);
};

/* Whether loading the runtime would be of no use. `path` is its real file, or "" if none is seen.
 */
bool gpu_runtime_lacks_card(const gpu_runtime *runtime, char path[GPU_PATH_SIZE]);

/* Loads the runtime, unless it lacks a card; then the listing names the file that was left. */
void *gpu_runtime_open(const gpu_runtime *runtime, gpu_listing *listing, gpu_error *error);

#endif
