#include "backend/cuda/cufft.h"

#include "backend/cuda/companion.h"
#include "backend/cuda/numerics.h"
#include "backend/twin/handles.h"
#include "backend/twin/twin.h"

#include <stdlib.h>

#define CONSTANT(name, value) name = (value),
enum { GPU_CUFFT_CONSTANTS(CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(GPU_CALL * name) parameters;
typedef struct {
  GPU_CUFFT_FUNCTIONS(POINTER)
} functions;

#define SYMBOL(name, parameters) {#name, offsetof(functions, name)},
static const gpu_symbol symbols[] = {GPU_CUFFT_FUNCTIONS(SYMBOL)};
static functions cufft;
static gpu_companion companion = {{.name = "cuFFT",
                                   .variable = "GPU_FFT",
                                   .symbols = symbols,
                                   .symbol_count = GPU_COUNT(symbols),
                                   .table = &cufft,
                                   .search = gpu_companion_search},
                                  "cufft"};

typedef struct {
  gpu_handle handle;
  int number;
  size_t work_bytes;
} plan;

static bool check(int status, const char *doing, gpu_error *error) {
  return gpu_companion_check(&companion, status, doing, error);
}

static void destroy(gpu_handle *handle) {
  cufft.cufftDestroy(((plan *)handle)->number);
}

static int type_of(const gpu_task *task) {
  bool wide = task->type == GPU_C128;
  if (task->kind == GPU_TASK_RFFT) return wide ? CUFFT_D2Z : CUFFT_R2C;
  if (task->kind == GPU_TASK_IRFFT) return wide ? CUFFT_Z2D : CUFFT_C2R;
  return wide ? CUFFT_Z2Z : CUFFT_C2C;
}

static int describe(plan *made, const gpu_task *task) {
  long long lengths[3] = {0}, from[3] = {0}, to[3] = {0}, count = (long long)task->count;
  int rank = 0;
  for (; rank < 3 && task->sizes[rank]; rank++)
    lengths[rank] = from[rank] = to[rank] = (long long)task->sizes[rank];
  if (!task->interleaved)
    return cufft.cufftMakePlanMany64(made->number, rank, lengths, NULL, 1, 0, NULL, 1, 0,
                                     type_of(task), count, &made->work_bytes);
  int last = rank > 0 ? rank - 1 : 0;
  if (task->kind == GPU_TASK_RFFT) to[last] = lengths[last] / 2 + 1;
  if (task->kind == GPU_TASK_IRFFT) from[last] = lengths[last] / 2 + 1;
  return cufft.cufftMakePlanMany64(made->number, rank, lengths, from, count, 1, to, count, 1,
                                   type_of(task), count, &made->work_bytes);
}

static plan *take(const gpu_device *device, void *stream, const gpu_task *task, gpu_error *error) {
  gpu_handle wanted = {.device = device,
                       .destroy = destroy,
                       .key = {(size_t)type_of(task), task->count, task->interleaved,
                               task->sizes[0], task->sizes[1], task->sizes[2]},
                       .stream = stream};
  plan *one = (plan *)gpu_handle_take(&wanted);
  if (one) return one;
  one = gpu_allocate(sizeof *one, error);
  if (one && check(cufft.cufftCreate(&one->number), "starting", error)) {
    one->handle = wanted;
    if (check(cufft.cufftSetAutoAllocation(one->number, 0), "planning with", error) &&
        check(describe(one, task), "planning with", error))
      return one;
    destroy(&one->handle);
  }
  free(one);
  return NULL;
}

static int transform(const plan *one, void *stream, const gpu_task *task) {
  uintptr_t from = gpu_twin_address(task->operands[GPU_OPERAND_A]);
  uintptr_t to = gpu_twin_address(task->operands[GPU_OPERAND_B]);
  int status = cufft.cufftSetStream(one->number, stream);
  if (status == 0 && one->work_bytes > 0)
    status =
        cufft.cufftSetWorkArea(one->number, gpu_twin_address(task->operands[GPU_OPERAND_WORK]));
  if (status != 0) return status;
  int direction = task->kind == GPU_TASK_FFT ? CUFFT_FORWARD : CUFFT_INVERSE;
  switch (type_of(task)) {
  case CUFFT_R2C: return cufft.cufftExecR2C(one->number, from, to);
  case CUFFT_D2Z: return cufft.cufftExecD2Z(one->number, from, to);
  case CUFFT_C2R: return cufft.cufftExecC2R(one->number, from, to);
  case CUFFT_Z2D: return cufft.cufftExecZ2D(one->number, from, to);
  case CUFFT_C2C: return cufft.cufftExecC2C(one->number, from, to, direction);
  default: return cufft.cufftExecZ2Z(one->number, from, to, direction);
  }
}

static bool measure(const gpu_device *device, void *stream, gpu_task *task, gpu_error *error) {
  int saved;
  if (!gpu_companion_load(&companion, device, error) || !gpu_twin_enter(device, &saved, error))
    return false;
  plan *one = take(device, stream, task, error);
  if (one) {
    task->work_bytes = one->work_bytes;
    gpu_handle_keep(&one->handle, stream);
  }
  return gpu_twin_leave(device, saved, 0, "", error) && one;
}

static bool queue(const gpu_device *device, void *stream, const gpu_task *task, gpu_error *error) {
  int saved;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  plan *one = take(device, stream, task, error);
  bool queued = one &&
                (one->work_bytes <= task->work_bytes ||
                 gpu_fail(error, GPU_DRIVER_ERROR, "cuFFT wants more work space than it did")) &&
                check(transform(one, stream, task), "transforming with", error);
  if (one) gpu_handle_keep(&one->handle, stream);
  return gpu_twin_leave(device, saved, 0, "", error) && queued;
}

static bool find(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error) {
  if (!gpu_companion_load(&companion, device, error)) return false;
  gpu_symbol_path(&cufft.cufftCreate, path);
  return true;
}

const gpu_task_library gpu_cufft = {"cuFFT", find, measure, queue};
