#include "backend/cuda/cusolver.h"

#include "backend/cuda/api.h"
#include "backend/cuda/companion.h"
#include "backend/cuda/numerics.h"
#include "backend/twin/handles.h"
#include "backend/twin/twin.h"

#include <limits.h>
#include <stdlib.h>

#define MOST_TOGETHER 16384 /* matrices in one call, which keeps its grid and work space small */
#define MOST_EIGH 2048      /* the same for eigh, which takes much work space for each */
#define NO_HOST_MEMORY 2    /* the library's own status for that */

#define CONSTANT(name, value) name = (value),
enum { GPU_CUSOLVER_CONSTANTS(CONSTANT) GPU_CUBLAS_CONSTANTS(CONSTANT) };
enum { LOWER = CUBLAS_FILL_MODE_LOWER, VECTORS = CUSOLVER_EIG_MODE_VECTOR };

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(GPU_CALL * name) parameters;
#define POINTERS(name, other, parameters) int(GPU_CALL * name[4]) parameters;
typedef struct {
  GPU_CUSOLVER_FUNCTIONS(POINTER)
  GPU_CUSOLVER_ROUTINES(POINTERS)
  GPU_CUSOLVER_LATE_FUNCTIONS(POINTER)
  GPU_CUSOLVER_BLAS_FUNCTIONS(POINTER)
  GPU_CUSOLVER_BLAS_ROUTINES(POINTERS)
  bool searched, has_late, has_blas;
} functions;

#define SYMBOL(name, parameters) {#name, offsetof(functions, name)},
#define FOUR(prefix, name, other)                                                                  \
  {prefix "S" #name, offsetof(functions, name[0])},                                                \
      {prefix "D" #name, offsetof(functions, name[1])},                                            \
      {prefix "C" #other, offsetof(functions, name[2])},                                           \
      {prefix "Z" #other, offsetof(functions, name[3])},
/* NOLINTEND(bugprone-macro-parentheses) */
#define SOLVER_SYMBOLS(name, other, parameters) FOUR("cusolverDn", name, other)
#define BLAS_SYMBOLS(name, other, parameters) FOUR("cublas", name, other)

static const gpu_symbol symbols[] = {GPU_CUSOLVER_FUNCTIONS(SYMBOL)
                                         GPU_CUSOLVER_ROUTINES(SOLVER_SYMBOLS)};
static functions cu;
static gpu_companion companion = {{.name = "cuSOLVER",
                                   .variable = "GPU_SOLVER",
                                   .symbols = symbols,
                                   .symbol_count = GPU_COUNT(symbols),
                                   .table = &cu,
                                   .search = gpu_companion_search},
                                  "cusolver"};

static bool load(const gpu_device *device, gpu_error *error) {
  static const gpu_symbol late[] = {GPU_CUSOLVER_LATE_FUNCTIONS(SYMBOL)};
  static const gpu_symbol blas[] = {GPU_CUSOLVER_BLAS_FUNCTIONS(SYMBOL)
                                        GPU_CUSOLVER_BLAS_ROUTINES(BLAS_SYMBOLS)};
  if (!gpu_companion_load(&companion, device, error)) return false;
  gpu_os_lock(&companion.library.mutex);
  if (!cu.searched) {
    cu.has_late = gpu_symbols_load(companion.library.library, late, GPU_COUNT(late), &cu, error);
    cu.has_blas = gpu_symbols_load(companion.library.library, blas, GPU_COUNT(blas), &cu, error);
    cu.searched = true;
  }
  gpu_os_unlock(&companion.library.mutex);
  return true;
}

typedef struct {
  gpu_handle handle;
  void *solver, *jacobi, *options, *blas;
} worker;

static void destroy(gpu_handle *handle) {
  const worker *one = (worker *)handle;
  if (one->blas) cu.cublasDestroy_v2(one->blas);
  if (one->options) cu.cusolverDnDestroyParams(one->options);
  if (one->jacobi) cu.cusolverDnDestroyGesvdjInfo(one->jacobi);
  if (one->solver) cu.cusolverDnDestroy(one->solver);
}

static int start(worker *one) {
  void *solver = NULL;
  int status = cu.cusolverDnCreate(&solver);
  if (status != 0) return status;
  one->solver = solver;
  status = cu.cusolverDnCreateGesvdjInfo(&one->jacobi);
  if (status == 0 && cu.has_late) status = cu.cusolverDnCreateParams(&one->options);
  if (status == 0 && cu.has_blas) status = cu.cublasCreate_v2(&one->blas);
  return status;
}

static worker *take(const gpu_device *device, void *stream, gpu_error *error) {
  gpu_handle wanted = {.device = device, .destroy = destroy, .stream = stream};
  worker *one = (worker *)gpu_handle_take(&wanted);
  if (one) return one;
  one = gpu_allocate(sizeof *one, error);
  if (!one) return NULL;
  one->handle = wanted;
  if (gpu_companion_check(&companion, start(one), "starting", error)) return one;
  destroy(&one->handle);
  free(one);
  return NULL;
}

/* One call of the library: some of a task's matrices, or only the question of its work space. */
typedef struct {
  const worker *with;
  const gpu_task *task;
  void *stream;
  int precision, m, n, count;
  uintptr_t a, b, c, values, info, list_a, list_b, work;
  bool asks;
  int room;          /* elements of work space */
  size_t more_bytes; /* of work space beside those */
} call;

static int factor_lu(call *c, bool together) {
  void *solver = c->with->solver;
  int p = c->precision, n = c->n;
  if (c->asks) return cu.getrf_bufferSize[p](solver, n, n, c->a, n, &c->room);
  if (!together) return cu.getrf[p](solver, n, n, c->a, n, c->work, c->values, c->info);
  return cu.getrfBatched[p](c->with->blas, n, c->list_a, n, c->values, c->info, c->count);
}

static int solve_lu(const call *c, bool together) {
  int p = c->precision, n = c->n, columns = (int)c->task->sizes[2], wrong = 0;
  if (c->asks) return 0;
  if (!together)
    return cu.getrs[p](c->with->solver, CUBLAS_OP_N, n, columns, c->a, n, c->values, c->b, n,
                       c->info);
  int status = cu.getrsBatched[p](c->with->blas, CUBLAS_OP_N, n, columns, c->list_a, n, c->values,
                                  c->list_b, n, &wrong, c->count);
  return status ? status : wrong;
}

static int factor_cholesky(call *c, bool together) {
  void *solver = c->with->solver;
  int p = c->precision, n = c->n;
  if (c->asks) return cu.potrf_bufferSize[p](solver, LOWER, n, c->a, n, &c->room);
  if (!together) return cu.potrf[p](solver, LOWER, n, c->a, n, c->work, c->room, c->info);
  return cu.potrfBatched[p](solver, LOWER, n, c->list_a, n, c->info, c->count);
}

static int factor_qr(call *c) {
  void *solver = c->with->solver;
  int p = c->precision, m = c->m, n = c->n, k = m < n ? m : n;
  if (c->task->kind == GPU_TASK_QR)
    return c->asks ? cu.geqrf_bufferSize[p](solver, m, n, c->a, m, &c->room)
                   : cu.geqrf[p](solver, m, n, c->a, m, c->values, c->work, c->room, c->info);
  return c->asks ? cu.orgqr_bufferSize[p](solver, m, k, k, c->a, m, c->values, &c->room)
                 : cu.orgqr[p](solver, m, k, k, c->a, m, c->values, c->work, c->room, c->info);
}

static int diagonalize_together(call *c) {
  static const int types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  const worker *one = c->with;
  int type = types[c->precision], real = types[c->precision % 2], n = c->n;
  size_t on_cpu = 0;
  int status = cu.cusolverDnXsyevBatched_bufferSize(one->solver, one->options, VECTORS, LOWER, n,
                                                    type, c->a, n, real, c->values, type,
                                                    &c->more_bytes, &on_cpu, c->count);
  if (status != 0 || c->asks) return status;
  gpu_error ignored;
  void *memory = on_cpu ? gpu_allocate(on_cpu, &ignored) : NULL;
  if (on_cpu && !memory) return NO_HOST_MEMORY;
  status = cu.cusolverDnXsyevBatched(one->solver, one->options, VECTORS, LOWER, n, type, c->a, n,
                                     real, c->values, type, c->work, c->task->work_bytes, memory,
                                     on_cpu, c->info, c->count);
  if (memory) gpu_twin_stream_finish(one->handle.device, c->stream, &ignored);
  free(memory);
  return status;
}

static int diagonalize(call *c, bool together) {
  void *solver = c->with->solver;
  int p = c->precision, n = c->n;
  if (together) return diagonalize_together(c);
  if (c->asks)
    return cu.syevd_bufferSize[p](solver, VECTORS, LOWER, n, c->a, n, c->values, &c->room);
  return cu.syevd[p](solver, VECTORS, LOWER, n, c->a, n, c->values, c->work, c->room, c->info);
}

static int decompose(call *c) {
  void *solver = c->with->solver, *jacobi = c->with->jacobi;
  int p = c->precision, m = c->m, n = c->n;
  if (c->task->kind == GPU_TASK_SVD)
    return c->asks ? cu.gesvd_bufferSize[p](solver, m, n, &c->room)
                   : cu.gesvd[p](solver, 'S', 'S', m, n, c->a, m, c->values, c->b, m, c->c, n,
                                 c->work, c->room, 0, c->info);
  if (c->task->kind == GPU_TASK_JACOBI)
    return c->asks ? cu.gesvdj_bufferSize[p](solver, VECTORS, 1, m, n, c->a, m, c->values, c->b, m,
                                             c->c, n, &c->room, jacobi)
                   : cu.gesvdj[p](solver, VECTORS, 1, m, n, c->a, m, c->values, c->b, m, c->c, n,
                                  c->work, c->room, c->info, jacobi);
  return c->asks ? cu.gesvdjBatched_bufferSize[p](solver, VECTORS, m, n, c->a, m, c->values, c->b,
                                                  m, c->c, n, &c->room, jacobi, c->count)
                 : cu.gesvdjBatched[p](solver, VECTORS, m, n, c->a, m, c->values, c->b, m, c->c, n,
                                       c->work, c->room, c->info, jacobi, c->count);
}

/* Whether one call takes many matrices. */
static bool goes_together(const gpu_task *task) {
  bool listed = task->operands[GPU_OPERAND_ADDRESSES].handle != NULL;
  switch (task->kind) {
  case GPU_TASK_LU:
  case GPU_TASK_LU_SOLVE: return listed && cu.has_blas;
  case GPU_TASK_CHOLESKY: return listed;
  case GPU_TASK_EIGH: return cu.has_late && task->count > 1 && task->sizes[0] <= 1024;
  default: return task->kind == GPU_TASK_SMALL_JACOBI;
  }
}

static uintptr_t part_of(const gpu_task *task, int operand, size_t matrix) {
  gpu_memory memory = task->operands[operand];
  return memory.handle ? gpu_twin_address(memory) + matrix * gpu_task_part(task, operand) : 0;
}

/* Does the matrices from `first` on that one call takes, and sets their count. */
static int make_call(call *c, size_t first) {
  const gpu_task *task = c->task;
  bool together = goes_together(task);
  size_t most = gpu_smaller(task->kind == GPU_TASK_EIGH ? MOST_EIGH : MOST_TOGETHER,
                            INT_MAX / 16 / (task->sizes[0] * task->sizes[1]));
  c->count = together && most > 1 ? (int)gpu_smaller(most, task->count - first) : 1;
  c->a = part_of(task, GPU_OPERAND_A, first);
  c->b = part_of(task, GPU_OPERAND_B, first);
  c->c = part_of(task, GPU_OPERAND_C, first);
  c->values = part_of(task, GPU_OPERAND_VALUES, first);
  c->info = part_of(task, GPU_OPERAND_INFO, first);
  c->list_a = gpu_twin_address(task->operands[GPU_OPERAND_ADDRESSES]) + first * sizeof(uint64_t);
  c->list_b = c->list_a + task->count * sizeof(uint64_t);
  switch (task->kind) {
  case GPU_TASK_LU: return factor_lu(c, together);
  case GPU_TASK_LU_SOLVE: return solve_lu(c, together);
  case GPU_TASK_CHOLESKY: return factor_cholesky(c, together);
  case GPU_TASK_QR:
  case GPU_TASK_QR_EXPAND: return factor_qr(c);
  case GPU_TASK_EIGH: return diagonalize(c, together);
  default: return decompose(c);
  }
}

/* With `bytes` it only asks for the work space of the first call, which is the largest. */
static bool serve(const gpu_device *device, void *stream, const gpu_task *task, size_t *bytes,
                  gpu_error *error) {
  int saved;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  worker *one = take(device, stream, error);
  if (!one) {
    gpu_error ignored;
    gpu_twin_leave(device, saved, 0, "", &ignored);
    return false;
  }
  size_t size = gpu_type_sizes[task->type];
  call c = {.with = one,
            .task = task,
            .stream = stream,
            .precision = gpu_task_precision(task->type),
            .m = (int)task->sizes[0],
            .n = (int)task->sizes[1],
            .work = gpu_twin_address(task->operands[GPU_OPERAND_WORK]),
            .asks = bytes != NULL,
            .room = (int)gpu_smaller(task->work_bytes / size, INT_MAX)};
  int status = cu.cusolverDnSetStream(one->solver, stream);
  if (status == 0 && one->blas) status = cu.cublasSetStream_v2(one->blas, stream);
  for (size_t first = 0; status == 0 && first < (bytes ? 1 : task->count); first += (size_t)c.count)
    status = make_call(&c, first);
  if (bytes) *bytes = (size_t)(unsigned)c.room * size + c.more_bytes;
  gpu_handle_keep(&one->handle, stream);
  return gpu_twin_leave(device, saved, 0, "", error) &&
         gpu_companion_check(&companion, status, "calling", error);
}

static bool measure(const gpu_device *device, void *stream, gpu_task *task, gpu_error *error) {
  return load(device, error) && serve(device, stream, task, &task->work_bytes, error);
}

static bool queue(const gpu_device *device, void *stream, const gpu_task *task, gpu_error *error) {
  return serve(device, stream, task, NULL, error);
}

static bool find(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error) {
  if (!load(device, error)) return false;
  gpu_symbol_path(&cu.cusolverDnCreate, path);
  return true;
}

const gpu_task_library gpu_cusolver = {"cuSOLVER", find, measure, queue};
