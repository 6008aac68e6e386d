#include "backend/lapack.h"

#include "backend/blas.h"
#include "backend/lapack_api.h"

#include <limits.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define POINTERS(field, name, parameters) void(*field[4]) parameters;
typedef struct {
  GPU_LAPACK_ROUTINES(POINTERS, void)
  GPU_LAPACK_REAL_ROUTINES(POINTERS, void)
  GPU_LAPACK_COMPLEX_ROUTINES(POINTERS, void)
} functions;

#define REAL_SYMBOLS(field, name, parameters)                                                      \
  {"s" #field "_", offsetof(functions, field[0])}, {"d" #field "_", offsetof(functions, field[1])},
#define COMPLEX_SYMBOLS(field, name, parameters)                                                   \
  {"c" #name "_", offsetof(functions, field[2])}, {"z" #name "_", offsetof(functions, field[3])},
/* NOLINTEND(bugprone-macro-parentheses) */

static const gpu_symbol symbols[] = {GPU_LAPACK_ROUTINES(REAL_SYMBOLS, void) GPU_LAPACK_ROUTINES(
    COMPLEX_SYMBOLS, void) GPU_LAPACK_REAL_ROUTINES(REAL_SYMBOLS, void)
                                         GPU_LAPACK_COMPLEX_ROUTINES(COMPLEX_SYMBOLS, void)};

static const char *const files[] = {
#if defined(_WIN32)
    "libopenblas.dll",
    "openblas.dll",
    "liblapack.dll",
    "lapack.dll",
#elif defined(__APPLE__)
    "/System/Library/Frameworks/Accelerate.framework/Accelerate",
#else
    "liblapack.so.3",
    "libopenblas.so.0",
    "libflexiblas.so.3",
#endif
};

static bool search(gpu_blas *library) {
  gpu_error_set(&library->failure, GPU_NOT_SUPPORTED, "there is no %s", files[0]);
  for (size_t i = 0; i < GPU_COUNT(files); i++)
    if (gpu_blas_try(files[i], library)) return true;
  return false;
}

static functions lapack;
static gpu_blas library = {.name = "LAPACK",
                           .variable = "GPU_LAPACK",
                           .symbols = symbols,
                           .symbol_count = GPU_COUNT(symbols),
                           .table = &lapack,
                           .search = search};

bool gpu_lapack_find(char path[GPU_PATH_SIZE], gpu_error *error) {
  if (!gpu_blas_load(&library, (gpu_blas_driver){0}, error))
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "gpu.linalg needs cuSOLVER on CUDA, or else LAPACK; install libopenblas0 or "
                    "liblapack3 (%s)",
                    error->text);
  if (path) gpu_symbol_path(&lapack.getrf[0], path);
  return true;
}

/* A length of -1 asks for the best one, which comes back as the first element. */
typedef struct {
  void *elements, *reals;
  int *integers;
  int element_count, real_count, integer_count;
} work_space;

static int solve_one(const gpu_task *task, size_t matrix, const work_space *w) {
  void *parts[GPU_OPERAND_INFO] = {0};
  for (int i = 0; i < GPU_OPERAND_INFO; i++)
    if (task->operands[i].handle)
      parts[i] = (char *)task->operands[i].handle + matrix * gpu_task_part(task, i);
  void *a = parts[GPU_OPERAND_A], *b = parts[GPU_OPERAND_B], *c = parts[GPU_OPERAND_C],
       *values = parts[GPU_OPERAND_VALUES];
  int m = (int)task->sizes[0], n = (int)task->sizes[1], k = m < n ? m : n;
  int columns = (int)task->sizes[2], p = gpu_task_precision(task->type), info = 0;
  const int *room = &w->element_count;
  bool is_complex = gpu_type_is_complex(task->type);
  switch (task->kind) {
  case GPU_TASK_LU: lapack.getrf[p](&n, &n, a, &n, values, &info); break;
  case GPU_TASK_LU_SOLVE: lapack.getrs[p]("N", &n, &columns, a, &n, values, b, &n, &info, 1); break;
  case GPU_TASK_CHOLESKY: lapack.potrf[p]("L", &n, a, &n, &info, 1); break;
  case GPU_TASK_QR: lapack.geqrf[p](&m, &n, a, &m, values, w->elements, room, &info); break;
  case GPU_TASK_QR_EXPAND:
    lapack.orgqr[p](&m, &k, &k, a, &m, values, w->elements, room, &info);
    break;
  case GPU_TASK_EIGH:
    if (is_complex)
      lapack.heevd[p]("V", "L", &n, a, &n, values, w->elements, room, w->reals, &w->real_count,
                      w->integers, &w->integer_count, &info, 1, 1);
    else
      lapack.syevd[p]("V", "L", &n, a, &n, values, w->elements, room, w->integers,
                      &w->integer_count, &info, 1, 1);
    break;
  default:
    if (is_complex)
      lapack.complex_gesdd[p]("S", &m, &n, a, &m, values, b, &m, c, &n, w->elements, room, w->reals,
                              w->integers, &info, 1);
    else
      lapack.gesdd[p]("S", &m, &n, a, &m, values, b, &m, c, &n, w->elements, room, w->integers,
                      &info, 1);
  }
  return info;
}

static bool make_work_space(const gpu_task *task, work_space *w, gpu_error *error) {
  if (task->kind < GPU_TASK_QR) return true;
  gpu_type real = gpu_type_part(task->type);
  gpu_element best = {{0}}, unused = {{0}};
  int also_unused = 0;
  solve_one(task, 0, &(work_space){&best, &unused, &also_unused, -1, -1, -1});
  /* An f32 may have rounded the answer down. The other lengths are those that LAPACK documents. */
  double elements = gpu_read_float(real, &best) * (1 + 0x1p-22) + 1, reals = 1;
  double m = (double)task->sizes[0], n = (double)task->sizes[1];
  if (gpu_type_is_complex(task->type) && task->kind >= GPU_TASK_EIGH)
    reals = task->kind == GPU_TASK_EIGH ? 2 * n * n + 5 * n + 1 : n * (5 * n + 2 * m + 7);
  double integers = task->kind >= GPU_TASK_EIGH ? 8 * n + 3 : 1;
  double most = (double)gpu_smaller(INT_MAX, SIZE_MAX / gpu_type_sizes[task->type]);
  if (!(elements >= 1 && elements < most && reals < most))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "the matrix is too large for LAPACK");
  w->element_count = (int)elements;
  w->real_count = (int)reals;
  w->integer_count = (int)integers;
  w->elements = gpu_allocate((size_t)elements * gpu_type_sizes[task->type], error);
  w->reals = gpu_allocate((size_t)reals * gpu_type_sizes[real], error);
  w->integers = gpu_allocate((size_t)integers * sizeof(int), error);
  return w->elements && w->reals && w->integers;
}

bool gpu_lapack_solve(const gpu_task *task, size_t *failed, gpu_error *error) {
  work_space w = {0};
  bool ready = gpu_lapack_find(NULL, error) && make_work_space(task, &w, error);
  /* A singular matrix still has factors, and det needs those of the rest. */
  bool goes_on = task->kind == GPU_TASK_LU;
  *failed = 0;
  for (size_t matrix = 0; ready && matrix < task->count && (goes_on || !*failed); matrix++)
    if (solve_one(task, matrix, &w) != 0 && !*failed) *failed = matrix + 1;
  free(w.elements);
  free(w.reals);
  free(w.integers);
  return ready;
}
