#include "backend/cuda/companion.h"

#include "backend/cuda/toolkit.h"
#include "backend/twin/twin.h"

#ifdef _WIN32
#define LIBRARY "%s64_%d.dll"
#else
#define LIBRARY "lib%s.so.%d"
#endif
#define OLDEST_NUMBER 10

bool gpu_companion_search(gpu_blas *library) {
  const gpu_companion *companion = (const gpu_companion *)library;
  /* cuSOLVER had the number 11 in most releases of CUDA 11 too. */
  int newest = library->driver.major > 11 ? library->driver.major - 1 : 11;
  for (int number = newest; number >= OLDEST_NUMBER; number--) {
    char name[48];
    snprintf(name, sizeof name, LIBRARY, companion->stem, number);
    if (gpu_toolkit_search((const char *[]){name}, 1, gpu_blas_try, library)) return true;
  }
  return false;
}

bool gpu_companion_load(gpu_companion *companion, const gpu_device *device, gpu_error *error) {
  return gpu_blas_load(&companion->library,
                       (gpu_blas_driver){.major = gpu_twin_driver_of(device)->major}, error);
}

bool gpu_companion_check(const gpu_companion *companion, int status, const char *doing,
                         gpu_error *error) {
  return status == 0 || gpu_fail(error, GPU_DRIVER_ERROR, "%s %s gave status %d", doing,
                                 companion->library.name, status);
}
