/* Modules, their functions and their variables. */
#include "backend/twin/twin.h"

bool gpu_twin_module_load(const gpu_device *device, const void *binary, size_t size, void **module,
                          gpu_error *error) {
  (void)size;
  int saved;
  return GPU_TWIN_CALL("loading a program", module_load, module, binary);
}

void gpu_twin_module_unload(const gpu_device *device, void *module) {
  GPU_TWIN_DISPOSE(module_unload, module);
}

bool gpu_twin_function_open(const gpu_device *device, void *module, const char *symbol,
                            gpu_function *function, gpu_error *error) {
  int saved, threads = 0, shared = 0;
  void *handle = NULL;
  if (!GPU_TWIN_CALL("finding a kernel", module_function, &handle, module, symbol) ||
      !GPU_TWIN_CALL("asking about a kernel", function_attribute, &threads,
                     TWIN_FUNCTION_MAX_THREADS, handle) ||
      !GPU_TWIN_CALL("asking about a kernel", function_attribute, &shared,
                     TWIN_FUNCTION_SHARED_BYTES, handle))
    return false;
  *function = (gpu_function){.handle = handle,
                             .max_group_size = (size_t)threads,
                             .sure_group_size = (size_t)threads,
                             .static_shared = (size_t)shared};
  return true;
}

void gpu_twin_function_close(const gpu_device *device, gpu_function *function) {
  (void)device;
  (void)function; /* its module owns it */
}

bool gpu_twin_global(const gpu_device *device, void *module, const char *symbol, void **handle,
                     size_t *bytes, gpu_error *error) {
  int saved;
  uintptr_t address = 0;
  if (!GPU_TWIN_CALL("finding a variable", module_global, &address, bytes, module, symbol))
    return false;
  *handle = (void *)address;
  return true;
}
