#include "backend/blas.h"

#include <errno.h>
#include <string.h>

bool gpu_blas_try(const char *file, void *argument) {
  gpu_blas *blas = argument;
  gpu_error reason;
  void *library = gpu_os_library_open(file, &reason);
  if (!library && reason.code == ENOENT) return false;
  blas->library = library;
  if (library &&
      gpu_symbols_load(library, blas->symbols, blas->symbol_count, blas->table, &reason) &&
      (!blas->fits || blas->fits(blas, &reason)))
    return true;
  return gpu_fail(&blas->failure, GPU_DRIVER_ERROR, "%s does not serve as %s: %s", file, blas->name,
                  reason.text);
}

static bool find(gpu_blas *blas) {
  char file[GPU_PATH_SIZE];
  const char *variable = blas->variable ? blas->variable : "GPU_BLAS";
  if (!gpu_os_variable(variable, file, sizeof file) || !file[0]) {
    gpu_error_set(&blas->failure, GPU_NOT_SUPPORTED, "no %s for this driver is installed",
                  blas->name);
    return blas->search(blas);
  }
  if (strcmp(file, "off") == 0)
    return gpu_fail(&blas->failure, GPU_NOT_SUPPORTED, "%s is off", variable);
  gpu_error_set(&blas->failure, GPU_DRIVER_ERROR, "%s names %s, which does not exist", variable,
                file);
  return gpu_blas_try(file, blas);
}

bool gpu_blas_load(gpu_blas *blas, gpu_blas_driver driver, gpu_error *error) {
  gpu_os_lock(&blas->mutex);
  if (!blas->searched) {
    blas->driver = driver;
    blas->found = find(blas);
    blas->searched = true;
  }
  gpu_os_unlock(&blas->mutex);
  if (!blas->found) *error = blas->failure;
  return blas->found;
}
