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

static const gpu_twin_type types[GPU_TYPE_COUNT] = {
    [GPU_F16] = {CUDA_R_16F, CUBLAS_COMPUTE_32F}, [GPU_F32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F},
    [GPU_F64] = {CUDA_R_64F, CUBLAS_COMPUTE_64F}, [GPU_BF16] = {CUDA_R_16BF, CUBLAS_COMPUTE_32F},
    [GPU_C64] = {CUDA_C_32F, CUBLAS_COMPUTE_32F}, [GPU_C128] = {CUDA_C_64F, CUBLAS_COMPUTE_64F}};

static int configure(void *handle);

static cublas_functions cublas = {.shared = {.name = "cuBLAS",
                                             .plain = CUBLAS_OP_N,
                                             .transposed = CUBLAS_OP_T,
                                             .algorithm = CUBLAS_GEMM_DEFAULT,
                                             .types = types,
                                             .configure = configure}};

/* Where cuBLAS cuts a long inner dimension into parts, it could add those in 16 bits. */
static int configure(void *handle) {
  return cublas.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

static bool search(gpu_blas *blas) {
  for (int major = blas->driver.major; major >= OLDEST_MAJOR; major--) {
    char name[32];
    snprintf(name, sizeof name, LIBRARY, major);
    if (gpu_toolkit_search((const char *[]){name}, 1, gpu_blas_try, blas)) return true;
  }
  return false;
}

static bool fits(const gpu_blas *blas, gpu_error *error) {
#define WORKSPACE(name, parameters) {#name, offsetof(cublas_functions, shared.set_workspace)},
  static const gpu_symbol optional[] = {GPU_CUBLAS_WORKSPACE_FUNCTION(WORKSPACE)};
  if (!gpu_symbols_load(blas->library, optional, GPU_COUNT(optional), &cublas, error))
    cublas.shared.set_workspace = NULL;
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
