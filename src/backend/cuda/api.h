/* What is used of the CUDA driver API, NVRTC and cuBLAS, beyond twin/api.h. */
#ifndef GPU_CUDA_API_H
#define GPU_CUDA_API_H

#include "backend/cuda/attributes.h"
#include "backend/twin/api.h"

/* X(name, value) */
#define GPU_CUDA_CONSTANTS(X)                                                                      \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                            \
  X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714) X(CU_MEMORYTYPE_DEVICE, 2) X(CU_MEMORYTYPE_ARRAY, 3)

/* X(name, parameters). Each returns 0 or an error's number. */
#define GPU_CUDA_FUNCTIONS(X)                                                                      \
  X(cuDriverGetVersion, (int *))                                                                   \
  X(cuGetErrorName, (int, const char **))                                                          \
  X(cuGetErrorString, (int, const char **))                                                        \
  X(cuDeviceGetUuid, (void *, int))                                                                \
  X(cuDevicePrimaryCtxRetain, (void **, int))                                                      \
  X(cuCtxGetCurrent, (void **))                                                                    \
  X(cuCtxSetCurrent, (void *))                                                                     \
  X(cuCtxPushCurrent_v2, (void *))                                                                 \
  X(cuCtxPopCurrent_v2, (void **))                                                                 \
  X(cuCtxGetDevice, (int *))                                                                       \
  X(cuCtxEnablePeerAccess, (void *, unsigned))                                                     \
  X(cuMemcpyPeerAsync, (uintptr_t, void *, uintptr_t, void *, size_t, void *))                     \
  X(cuMemcpy3DAsync_v2, (const void *, void *))                                                    \
  X(cuFuncSetAttribute, (void *, int, int))

/* An older driver lacks this. */
#define GPU_CUDA_LAUNCH_FUNCTION(X) X(cuLaunchKernelEx, (const void *, void *, void **, void **))

/* CUDA_KERNEL_NODE_PARAMS_v2 */
typedef struct {
  void *func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
  void *kern, *ctx;
} gpu_cuda_node;

/* CUDA_MEMCPY3D, which has these fields once for each side. */
typedef struct {
  size_t XInBytes, Y, Z, LOD;
  int MemoryType;
  void *Host;
  uintptr_t Device;
  void *Array, *reserved;
  size_t Pitch, Height;
} gpu_cuda_side;

typedef struct {
  gpu_cuda_side src, dst;
  size_t WidthInBytes, Height, Depth;
} gpu_cuda_copy;

#define GPU_NVRTC_FUNCTIONS(X)                                                                     \
  X(nvrtcGetNumSupportedArchs, (int *))                                                            \
  X(nvrtcGetSupportedArchs, (int *))

#define GPU_CUBLAS_CONSTANTS(X)                                                                    \
  X(CUBLAS_OP_N, 0)                                                                                \
  X(CUBLAS_OP_T, 1)                                                                                \
  X(CUBLAS_GEMM_DEFAULT, -1)                                                                       \
  X(CUBLAS_COMPUTE_32F, 68)                                                                        \
  X(CUBLAS_COMPUTE_64F, 70)                                                                        \
  X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)                                          \
  X(CUDA_R_32F, 0)                                                                                 \
  X(CUDA_R_64F, 1)                                                                                 \
  X(CUDA_R_16F, 2)                                                                                 \
  X(CUDA_C_32F, 4)                                                                                 \
  X(CUDA_C_64F, 5)                                                                                 \
  X(CUDA_R_16BF, 14)                                                                               \
  X(MAJOR_VERSION, 0)
#define GPU_CUBLAS_FUNCTIONS(X)                                                                    \
  X(cublasGetProperty, (int, int *))                                                               \
  X(cublasSetMathMode, (void *, int))

/* The first cuBLAS 11 lacks this. */
#define GPU_CUBLAS_WORKSPACE_FUNCTION(X) X(cublasSetWorkspace_v2, (void *, uintptr_t, size_t))

/* nvrtcGetErrorString, like hiprtcGetErrorString, is `const char *(int)`. */

#endif
