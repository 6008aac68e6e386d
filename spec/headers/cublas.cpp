// Compiles only if the declarations of cuBLAS agree with cublas_v2.h.
#include "backend/cuda/api.h"
#include "same_call.hpp"

#include <cublas_v2.h>

// In C++ the header overloads these two with inline forms, whose way to compute is a cudaDataType.
using Operation = cublasOperation_t;
using Type = cudaDataType;
constexpr cublasStatus_t (&exported_gemm)(cublasHandle_t, Operation, Operation, int, int, int,
                                          const void *, const void *, Type, int, const void *, Type,
                                          int, const void *, void *, Type, int, cublasComputeType_t,
                                          cublasGemmAlgo_t) = cublasGemmEx;
constexpr cublasStatus_t (&exported_batched_gemm)(cublasHandle_t, Operation, Operation, int, int,
                                                  int, const void *, const void *, Type, int,
                                                  long long, const void *, Type, int, long long,
                                                  const void *, void *, Type, int, long long, int,
                                                  cublasComputeType_t,
                                                  cublasGemmAlgo_t) = cublasGemmStridedBatchedEx;
#define cublasGemmEx exported_gemm
#define cublasGemmStridedBatchedEx exported_batched_gemm

#define TWIN_FUNCTION(ours, cuda, hip, parameters) CHECK_FUNCTION(int, cuda, parameters)
#define FUNCTION(name, parameters) CHECK_FUNCTION(int, name, parameters)

GPU_TWIN_BLAS_FUNCTIONS(TWIN_FUNCTION)
GPU_CUBLAS_CONSTANTS(CHECK_CONSTANT)
GPU_CUBLAS_FUNCTIONS(FUNCTION)
GPU_CUBLAS_WORKSPACE_FUNCTION(FUNCTION)
