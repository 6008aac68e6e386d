// Compiles only if the declarations of cuFFT and cuSOLVER agree with their headers.
#include "backend/cuda/numerics.h"
#include "same_call.hpp"

#include <cufft.h>
#include <cusolverDn.h>

#define FUNCTION(name, parameters) CHECK_FUNCTION(int, name, parameters)
#define FOUR(prefix, name, other, parameters)                                                      \
  FUNCTION(prefix##S##name, parameters)                                                            \
  FUNCTION(prefix##D##name, parameters)                                                            \
  FUNCTION(prefix##C##other, parameters) FUNCTION(prefix##Z##other, parameters)
#define SOLVER(name, other, parameters) FOUR(cusolverDn, name, other, parameters)
#define BLAS(name, other, parameters) FOUR(cublas, name, other, parameters)

GPU_CUFFT_CONSTANTS(CHECK_CONSTANT)
GPU_CUFFT_FUNCTIONS(FUNCTION)
GPU_CUSOLVER_CONSTANTS(CHECK_CONSTANT)
GPU_CUSOLVER_FUNCTIONS(FUNCTION)
GPU_CUSOLVER_ROUTINES(SOLVER)
GPU_CUSOLVER_LATE_FUNCTIONS(FUNCTION)
GPU_CUSOLVER_BLAS_FUNCTIONS(FUNCTION)
GPU_CUSOLVER_BLAS_ROUTINES(BLAS)
