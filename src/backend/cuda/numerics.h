/* The parts of cuFFT and cuSOLVER that are used. spec/headers/ holds them against the headers. */
#ifndef GPU_CUDA_NUMERICS_H
#define GPU_CUDA_NUMERICS_H

#include <stddef.h>
#include <stdint.h>

#define GPU_CUFFT_CONSTANTS(X)                                                                     \
  X(CUFFT_FORWARD, -1)                                                                             \
  X(CUFFT_INVERSE, 1)                                                                              \
  X(CUFFT_R2C, 0x2a)                                                                               \
  X(CUFFT_C2R, 0x2c) X(CUFFT_C2C, 0x29) X(CUFFT_D2Z, 0x6a) X(CUFFT_Z2D, 0x6c) X(CUFFT_Z2Z, 0x69)

#define GPU_CUFFT_FUNCTIONS(X)                                                                     \
  X(cufftCreate, (int *))                                                                          \
  X(cufftDestroy, (int))                                                                           \
  X(cufftSetAutoAllocation, (int, int))                                                            \
  X(cufftMakePlanMany64, (int, int, long long *, long long *, long long, long long, long long *,   \
                          long long, long long, int, long long, size_t *))                         \
  X(cufftSetStream, (int, void *))                                                                 \
  X(cufftSetWorkArea, (int, uintptr_t))                                                            \
  X(cufftExecC2C, (int, uintptr_t, uintptr_t, int))                                                \
  X(cufftExecZ2Z, (int, uintptr_t, uintptr_t, int))                                                \
  X(cufftExecR2C, (int, uintptr_t, uintptr_t))                                                     \
  X(cufftExecD2Z, (int, uintptr_t, uintptr_t))                                                     \
  X(cufftExecC2R, (int, uintptr_t, uintptr_t))                                                     \
  X(cufftExecZ2D, (int, uintptr_t, uintptr_t))

#define GPU_CUSOLVER_CONSTANTS(X) X(CUBLAS_FILL_MODE_LOWER, 0) X(CUSOLVER_EIG_MODE_VECTOR, 1)

#define GPU_CUSOLVER_FUNCTIONS(X)                                                                  \
  X(cusolverDnCreate, (void **))                                                                   \
  X(cusolverDnDestroy, (void *))                                                                   \
  X(cusolverDnSetStream, (void *, void *))                                                         \
  X(cusolverDnCreateGesvdjInfo, (void **))                                                         \
  X(cusolverDnDestroyGesvdjInfo, (void *))

/* Each is four functions: cusolverDnS and cusolverDnD with the first name, and cusolverDnC and
 * cusolverDnZ with the second. */
#define GPU_CUSOLVER_ROUTINES(X)                                                                   \
  X(getrf_bufferSize, getrf_bufferSize, (void *, int, int, uintptr_t, int, int *))                 \
  X(getrf, getrf, (void *, int, int, uintptr_t, int, uintptr_t, uintptr_t, uintptr_t))             \
  X(getrs, getrs, (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t))   \
  X(potrf_bufferSize, potrf_bufferSize, (void *, int, int, uintptr_t, int, int *))                 \
  X(potrf, potrf, (void *, int, int, uintptr_t, int, uintptr_t, int, uintptr_t))                   \
  X(potrfBatched, potrfBatched, (void *, int, int, uintptr_t, int, uintptr_t, int))                \
  X(geqrf_bufferSize, geqrf_bufferSize, (void *, int, int, uintptr_t, int, int *))                 \
  X(geqrf, geqrf, (void *, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t))        \
  X(orgqr_bufferSize, ungqr_bufferSize, (void *, int, int, int, uintptr_t, int, uintptr_t, int *)) \
  X(orgqr, ungqr, (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t))   \
  X(syevd_bufferSize, heevd_bufferSize, (void *, int, int, int, uintptr_t, int, uintptr_t, int *)) \
  X(syevd, heevd, (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t))   \
  X(gesvd_bufferSize, gesvd_bufferSize, (void *, int, int, int *))                                 \
  X(gesvd, gesvd,                                                                                  \
    (void *, signed char, signed char, int, int, uintptr_t, int, uintptr_t, uintptr_t, int,        \
     uintptr_t, int, uintptr_t, int, uintptr_t, uintptr_t))                                        \
  X(gesvdj_bufferSize, gesvdj_bufferSize,                                                          \
    (void *, int, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t, int, int *, \
     void *))                                                                                      \
  X(gesvdj, gesvdj,                                                                                \
    (void *, int, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t, int,        \
     uintptr_t, int, uintptr_t, void *))                                                           \
  X(gesvdjBatched_bufferSize, gesvdjBatched_bufferSize,                                            \
    (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t, int, int *,      \
     void *, int))                                                                                 \
  X(gesvdjBatched, gesvdjBatched,                                                                  \
    (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, uintptr_t, int, uintptr_t,  \
     int, uintptr_t, void *, int))

/* Optional: older releases have no way to take many matrices for eigh. */
#define GPU_CUSOLVER_LATE_FUNCTIONS(X)                                                             \
  X(cusolverDnCreateParams, (void **))                                                             \
  X(cusolverDnDestroyParams, (void *))                                                             \
  X(cusolverDnXsyevBatched_bufferSize,                                                             \
    (void *, void *, int, int, int64_t, int, uintptr_t, int64_t, int, uintptr_t, int, size_t *,    \
     size_t *, int64_t))                                                                           \
  X(cusolverDnXsyevBatched,                                                                        \
    (void *, void *, int, int, int64_t, int, uintptr_t, int64_t, int, uintptr_t, int, uintptr_t,   \
     size_t, void *, size_t, uintptr_t, int64_t))

/* Optional: LU for many matrices is in the cuBLAS that cuSOLVER has loaded. */
#define GPU_CUSOLVER_BLAS_FUNCTIONS(X)                                                             \
  X(cublasCreate_v2, (void **))                                                                    \
  X(cublasDestroy_v2, (void *))                                                                    \
  X(cublasSetStream_v2, (void *, void *))
#define GPU_CUSOLVER_BLAS_ROUTINES(X)                                                              \
  X(getrfBatched, getrfBatched, (void *, int, uintptr_t, int, uintptr_t, uintptr_t, int))          \
  X(getrsBatched, getrsBatched,                                                                    \
    (void *, int, int, int, uintptr_t, int, uintptr_t, uintptr_t, int, int *, int))

#endif
