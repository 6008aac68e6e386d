#include "backend/task.h"

size_t gpu_task_part(const gpu_task *task, int operand) {
  size_t m = task->sizes[0], n = task->sizes[1], size = gpu_type_sizes[task->type];
  gpu_task_kind kind = task->kind;
  switch (operand) {
  case GPU_OPERAND_A: return m * n * size;
  case GPU_OPERAND_B:
    if (kind == GPU_TASK_LU_SOLVE) return m * task->sizes[2] * size;
    return m * (kind == GPU_TASK_SMALL_JACOBI ? m : n) * size;
  case GPU_OPERAND_C: return n * n * size;
  case GPU_OPERAND_VALUES:
    if (kind == GPU_TASK_LU || kind == GPU_TASK_LU_SOLVE) return n * sizeof(int32_t);
    if (kind == GPU_TASK_QR || kind == GPU_TASK_QR_EXPAND) return gpu_smaller(m, n) * size;
    return n * gpu_type_sizes[gpu_type_part(task->type)];
  default: return sizeof(int32_t);
  }
}
