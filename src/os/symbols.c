#include "os/symbols.h"

#include <string.h>

bool gpu_symbols_load(void *library, const gpu_symbol *symbols, size_t count, void *table,
                      gpu_error *error) {
  for (size_t i = 0; i < count; i++) {
    void *address = gpu_os_library_symbol(library, symbols[i].name);
    if (!address)
      return gpu_fail(error, GPU_NO_DEVICE, "the library is too old: it has no %s",
                      symbols[i].name);
    memcpy((char *)table + symbols[i].offset, &address, sizeof address);
  }
  return true;
}

bool gpu_symbols_open(const char *const *files, const gpu_symbol *symbols, size_t count,
                      void *table, gpu_error *error) {
  void *library = gpu_os_library_open_any(files, error);
  return library && gpu_symbols_load(library, symbols, count, table, error);
}

void gpu_symbol_path(const void *entry, char path[GPU_PATH_SIZE]) {
  void *address;
  memcpy(&address, entry, sizeof address);
  gpu_os_library_path(address, path);
}
