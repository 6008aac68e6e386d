/* Finding a cuBLAS that the driver can run. */
#include "backend/cuda/cublas.h"

#include "backend/cuda/api.h"
#include "backend/cuda/toolkit.h"

#ifdef _WIN32
#define LIBRARY "cublas64_%d.dll"
#else
#define LIBRARY "libcublas.so.%d"
#endif
#define OLDEST_MAJOR 11

#define CONSTANT(name, value) name = (value),
enum { GPU_CUBLAS_CONSTANTS(CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(GPU_CALL * name) parameters;
typedef struct {
  gpu_twin_blas shared;
  GPU_CUBLAS_FUNCTIONS(POINTER)
} cublas_functions;

static cublas_functions cublas = {.shared = {.name = "cuBLAS", .untransposed = CUBLAS_OP_N}};

static bool search(gpu_blas *blas) {
  for (int major = blas->driver.major; major >= OLDEST_MAJOR; major--) {
    char name[32];
    snprintf(name, sizeof name, LIBRARY, major);
    if (gpu_toolkit_search((const char *[]){name}, 1, gpu_blas_try, blas)) return true;
  }
  return false;
}

static bool fits(const gpu_blas *blas, gpu_error *error) {
  int major = 0;
  cublas.cublasGetProperty(MAJOR_VERSION, &major);
  return major <= blas->driver.major ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "version %d is newer than the CUDA %d driver", major,
                  blas->driver.major);
}

const gpu_twin_blas *gpu_cublas_find(gpu_blas_driver driver, gpu_error *error) {
#define OWN_SYMBOL(name, parameters) {#name, offsetof(cublas_functions, name)},
#define TWIN_SYMBOL(name, cuda, hip, parameters) {#cuda, offsetof(cublas_functions, shared.name)},
  static const gpu_symbol symbols[] = {GPU_TWIN_BLAS_FUNCTIONS(TWIN_SYMBOL)
                                           GPU_CUBLAS_FUNCTIONS(OWN_SYMBOL)};
  static gpu_blas blas = {.name = "cuBLAS",
                          .symbols = symbols,
                          .symbol_count = GPU_COUNT(symbols),
                          .table = &cublas,
                          .search = search,
                          .fits = fits};
  return gpu_blas_load(&blas, driver, error) ? &cublas.shared : NULL;
}
