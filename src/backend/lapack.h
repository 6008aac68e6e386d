/* Linear algebra on the CPU, for devices whose vendor's library is not there. */
#ifndef GPU_BACKEND_LAPACK_H
#define GPU_BACKEND_LAPACK_H

#include "backend/task.h"

/* Loads LAPACK, or fails with `not supported` and the package to install. Unless `path` is NULL, it
 * gets the library's file. */
bool gpu_lapack_find(char path[GPU_PATH_SIZE], gpu_error *error);

/* Does a task whose handles are addresses of the CPU, and that has neither info nor work space.
 * `failed` gets the first matrix that could not be done, counted from 1, or else 0. For EIGH and
 * SVD the elements must be finite: LAPACK may end the process otherwise. */
bool gpu_lapack_solve(const gpu_task *task, size_t *failed, gpu_error *error);

#endif
