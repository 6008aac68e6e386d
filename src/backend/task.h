/* Work for a library of Fourier transforms or of linear algebra. */
#ifndef GPU_BACKEND_TASK_H
#define GPU_BACKEND_TASK_H

#include "backend/backend.h"

/* A transform goes from A to B, unscaled. Its sizes are the lengths, slowest first, with 0 for
 * those that it lacks, and its type is the complex one. A real one may overwrite A, unless it goes
 * forwards and is not interleaved.
 *
 * The others work in place on column-major matrices A, whose sizes are m rows and n columns. */
typedef enum {
  GPU_TASK_FFT,
  GPU_TASK_IFFT,
  GPU_TASK_RFFT,
  GPU_TASK_IRFFT,
  GPU_TASK_LU,           /* VALUES gets the pivots, as i32 */
  GPU_TASK_LU_SOLVE,     /* uses those factors on B, whose columns are the third size */
  GPU_TASK_CHOLESKY,     /* in the lower triangle */
  GPU_TASK_QR,           /* VALUES gets the factors of the reflectors */
  GPU_TASK_QR_EXPAND,    /* turns those into the first min(m, n) columns of Q */
  GPU_TASK_EIGH,         /* reads the lower triangle, and leaves the vectors */
  GPU_TASK_SVD,          /* for m >= n: B gets U, and C the conjugate transpose of V */
  GPU_TASK_JACOBI,       /* the same, but C gets V itself; LAPACK is not asked for this */
  GPU_TASK_SMALL_JACOBI, /* that again, for m <= 32, where U has m columns */
} gpu_task_kind;

enum {
  GPU_OPERAND_A,
  GPU_OPERAND_B,
  GPU_OPERAND_C,
  GPU_OPERAND_VALUES,
  GPU_OPERAND_INFO,      /* an i32 for each matrix, which is not 0 if it failed */
  GPU_OPERAND_ADDRESSES, /* optional: the address of each A, and then of each B */
  GPU_OPERAND_WORK,
  GPU_OPERAND_COUNT
};

/* Every operand is dense, and has `count` parts. No matrix has 2^31 elements, or none. */
typedef struct {
  gpu_task_kind kind;
  gpu_type type;
  size_t count, sizes[3];
  bool interleaved; /* the transforms are neighbours in memory, and not each one's elements */
  gpu_memory operands[GPU_OPERAND_COUNT];
  size_t work_bytes;
} gpu_task;

/* A vendor's library, which the first call loads. */
struct gpu_task_library {
  const char *name;
  bool (*find)(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error);
  /* Sets `work_bytes`, and needs no operands. */
  bool (*measure)(const gpu_device *device, void *stream, gpu_task *task, gpu_error *error);
  bool (*queue)(const gpu_device *device, void *stream, const gpu_task *task, gpu_error *error);
};

/* The place of a type among the four that LAPACK names s, d, c and z. */
static inline int gpu_task_precision(gpu_type type) {
  return 2 * gpu_type_is_complex(type) + (gpu_type_part(type) == GPU_F64);
}

/* The bytes of one matrix's part of an operand, up to GPU_OPERAND_INFO. */
size_t gpu_task_part(const gpu_task *task, int operand);

#endif
