/* Opening a numerical library that a variable can name or turn off: BLAS, a solver, or an FFT. */
#ifndef GPU_BACKEND_BLAS_H
#define GPU_BACKEND_BLAS_H

#include "backend/backend.h"

/* The loaded driver that a library must suit. All zeros where any will do. */
typedef struct {
  void *library;
  int major;
} gpu_blas_driver;

typedef struct gpu_blas {
  const char *name;
  const char *variable; /* NULL for GPU_BLAS */
  const gpu_symbol *symbols;
  size_t symbol_count;
  void *table; /* where the symbols go */
  /* Gives gpu_blas_try each likely file, until that returns true. */
  bool (*search)(struct gpu_blas *blas);
  /* Optional: refuses a library that has loaded. */
  bool (*fits)(const struct gpu_blas *blas, gpu_error *error);

  gpu_os_mutex mutex;
  gpu_blas_driver driver;
  bool searched, found;
  void *library; /* the last that was tried */
  gpu_error failure;
} gpu_blas;

/* Fills the table from the file that the variable names, or else from a search. The first answer
 * stands for the process. It is `not supported` if there is no library, or none is wanted. Any
 * thread may call. */
bool gpu_blas_load(gpu_blas *blas, gpu_blas_driver driver, gpu_error *error);

/* Whether the file is the library. It fits gpu_os_glob. */
bool gpu_blas_try(const char *file, void *blas);

#endif
