/* Finding the hipBLAS of the runtime's own release: another would bring a second runtime. */
#include "backend/hip/hipblas.h"

#include "backend/hip/api.h"
#include "backend/hip/rocblas.h"
#include "backend/hip/sdk.h"

#define CONSTANT(name, value) name = (value),
enum { GPU_HIPBLAS_CONSTANTS(CONSTANT) };

static const gpu_twin_type early_types[GPU_TYPE_COUNT] = {
    [GPU_F16] = {HIPBLAS_R_16F, HIPBLAS_R_32F}, [GPU_F32] = {HIPBLAS_R_32F, HIPBLAS_R_32F},
    [GPU_F64] = {HIPBLAS_R_64F, HIPBLAS_R_64F}, [GPU_BF16] = {HIPBLAS_R_16B, HIPBLAS_R_32F},
    [GPU_C64] = {HIPBLAS_C_32F, HIPBLAS_C_32F}, [GPU_C128] = {HIPBLAS_C_64F, HIPBLAS_C_64F}};
static const gpu_twin_type types[GPU_TYPE_COUNT] = {
    [GPU_F16] = {HIP_R_16F, HIPBLAS_COMPUTE_32F}, [GPU_F32] = {HIP_R_32F, HIPBLAS_COMPUTE_32F},
    [GPU_F64] = {HIP_R_64F, HIPBLAS_COMPUTE_64F}, [GPU_BF16] = {HIP_R_16BF, HIPBLAS_COMPUTE_32F},
    [GPU_C64] = {HIP_C_32F, HIPBLAS_COMPUTE_32F}, [GPU_C128] = {HIP_C_64F, HIPBLAS_COMPUTE_64F}};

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

static gpu_twin_blas hipblas = {.name = "hipBLAS",
                                .plain = HIPBLAS_OP_N,
                                .transposed = HIPBLAS_OP_T,
                                .algorithm = HIPBLAS_GEMM_DEFAULT,
                                .serves = serves};

/* Any library fits; this is called once, and under the search's lock. */
static bool choose_types(const gpu_blas *blas, gpu_error *error) {
  (void)error;
  hipblas.types = blas->driver.major < 7 ? early_types : types;
  return true;
}

static gpu_blas installed = {.name = "hipBLAS",
                             .symbols = symbols,
                             .symbol_count = GPU_COUNT(symbols),
                             .table = &hipblas,
                             .search = search,
                             .fits = choose_types};

static bool serves(const gpu_device *device, gpu_error *error) {
  return gpu_rocblas_serves(installed.library, device, error);
}

const gpu_twin_blas *gpu_hipblas_find(gpu_blas_driver driver, gpu_error *error) {
  return gpu_blas_load(&installed, driver, error) ? &hipblas : NULL;
}
