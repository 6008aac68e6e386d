/* Matrix products by CLBlast. */
#include "backend/opencl/clblast.h"

#include "backend/blas.h"
#include "backend/opencl/drivers.h"

#include <limits.h>
#include <string.h>

#ifdef _WIN32
#define LIBRARY "clblast.dll"
#else
#define LIBRARY "libclblast.so.1"
#endif

/* CLBlast's kernels index with an int, in copies whose sides are rounded up by less than this. */
#define PADDING 256

enum { GPU_CLBLAST_CONSTANTS(GPU_OPENCL_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(*name) parameters;
typedef struct {
  GPU_CLBLAST_FUNCTIONS(POINTER)
} clblast_functions;

static clblast_functions clblast;

static bool search(gpu_blas *blas) {
  return gpu_blas_try(LIBRARY, blas);
}

static bool load(gpu_error *error) {
#define SYMBOL(name, parameters) {#name, offsetof(clblast_functions, name)},
  static const gpu_symbol symbols[] = {GPU_CLBLAST_FUNCTIONS(SYMBOL)};
  static gpu_blas blas = {.name = "CLBlast",
                          .symbols = symbols,
                          .symbol_count = GPU_COUNT(symbols),
                          .table = &clblast,
                          .search = search};
  return gpu_blas_load(&blas, (gpu_blas_driver){0}, error);
}

/* CLBlast calls the ICD loader, which may start every driver, and so one that was kept out. */
static bool came_through_loader(const gpu_device *device) {
  gpu_error ignored;
  void *loader = gpu_os_library_open(GPU_OPENCL_LOADER, &ignored), *ours;
  memcpy(&ours, &gpu_opencl_of(device)->cl.clFinish, sizeof ours);
  return loader && gpu_os_library_symbol(loader, "clFinish") == ours;
}

static bool is_indexable(const gpu_product *product, const gpu_matrices *matrices, size_t rows,
                         size_t columns) {
  size_t first = matrices->memory.offset / gpu_type_sizes[product->type];
  double padded = ((double)(matrices->transposed ? columns : rows) + PADDING) *
                  ((double)matrices->lead + PADDING);
  return (double)first + (double)product->count * ((double)matrices->apart + padded) <= INT_MAX;
}

bool gpu_opencl_matmul(const gpu_device *device, void *stream, const gpu_product *product,
                       gpu_error *error) {
  size_t m = product->m, n = product->n, k = product->k, size = gpu_type_sizes[product->type];
  const gpu_matrices *a = &product->a, *b = &product->b;
  const gpu_matrices *result = &(gpu_matrices){product->result, false, n, m * n};
  /* It would add halves as halves. */
  if (product->type != GPU_F32 && product->type != GPU_F64)
    return gpu_fail(error, GPU_NOT_SUPPORTED, "CLBlast is used for f32 and f64 only");
  if (!is_indexable(product, a, m, k) || !is_indexable(product, b, k, n) ||
      !is_indexable(product, result, m, n))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "a matrix is too large for CLBlast");
  if (!came_through_loader(device))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "CLBlast needs a device that the ICD loader opened");
  if (!load(error)) return false;

#define FORM(side) ((side)->transposed ? CLBlastTransposeYes : CLBlastTransposeNo)
#define ONE(side) (side)->memory.handle, (side)->memory.offset / size, (side)->lead
#define MANY(side) ONE(side), (side)->apart
#define MULTIPLY(function)                                                                         \
  (product->count == 1 ? clblast.function(CLBlastLayoutRowMajor, FORM(a), FORM(b), m, n, k, 1,     \
                                          ONE(a), ONE(b), 0, ONE(result), &stream, NULL)           \
                       : clblast.function##StridedBatched(                                         \
                             CLBlastLayoutRowMajor, FORM(a), FORM(b), m, n, k, 1, MANY(a),         \
                             MANY(b), 0, MANY(result), product->count, &stream, NULL))
  int code = product->type == GPU_F64 ? MULTIPLY(CLBlastDgemm) : MULTIPLY(CLBlastSgemm);
  return code == 0 ||
         gpu_fail(error, GPU_DRIVER_ERROR, "multiplying with CLBlast gave status %d", code);
}

bool gpu_opencl_find_blas(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error) {
  (void)device;
  if (!load(error)) return false;
  gpu_symbol_path(&clblast.CLBlastSgemm, path);
  return true;
}
