/* Finding the hipBLAS of the runtime's own release: another would bring a second runtime. */
#include "backend/hip/hipblas.h"

#include "backend/hip/api.h"
#include "backend/hip/rocblas.h"
#include "backend/hip/sdk.h"

#ifdef _WIN32
static bool try_own(const char *path, void *argument) {
  gpu_blas *blas = argument;
  return !gpu_hip_sdk_is_other(path, blas->driver.major) && gpu_blas_try(path, blas);
}
#endif

static bool search(gpu_blas *blas) {
#ifdef _WIN32
  return gpu_hip_sdk_search("hipblas.dll", try_own, blas) ||
         gpu_hip_sdk_search("libhipblas.dll", try_own, blas);
#else
  /* HIP 7 has hipBLAS 3, HIP 6 has 2, and HIP 5 has 1 or 0. */
  int newest = blas->driver.major - 4, oldest = newest == 1 ? 0 : newest;
  for (int version = newest; version >= oldest; version--) {
    char name[32], path[GPU_PATH_SIZE];
    snprintf(name, sizeof name, "libhipblas.so.%d", version);
    gpu_hip_beside_runtime(blas->driver.library, name, path);
    if (gpu_blas_try(path, blas) || gpu_blas_try(name, blas)) return true;
  }
  return false;
#endif
}

#define SYMBOL(name, cuda, hip, parameters) {#hip, offsetof(gpu_twin_blas, name)},
static const gpu_symbol symbols[] = {GPU_TWIN_BLAS_FUNCTIONS(SYMBOL)};

static bool serves(const gpu_device *device, gpu_error *error);

static gpu_twin_blas hipblas = {
    .name = "hipBLAS", .untransposed = GPU_HIPBLAS_OP_N, .serves = serves};
static gpu_blas installed = {.name = "hipBLAS",
                             .symbols = symbols,
                             .symbol_count = GPU_COUNT(symbols),
                             .table = &hipblas,
                             .search = search};

static bool serves(const gpu_device *device, gpu_error *error) {
  return gpu_rocblas_serves(installed.library, device, error);
}

const gpu_twin_blas *gpu_hipblas_find(gpu_blas_driver driver, gpu_error *error) {
  return gpu_blas_load(&installed, driver, error) ? &hipblas : NULL;
}
