/* What is used of the HIP runtime, beyond twin/api.h. */
#ifndef GPU_HIP_API_H
#define GPU_HIP_API_H

#include "backend/hip/attributes.h"
#include "backend/twin/api.h"

/* X(result, name, parameters) */
#define GPU_HIP_FUNCTIONS(X)                                                                       \
  X(int, hipRuntimeGetVersion, (int *))                                                            \
  X(int, hipGetDevice, (int *))                                                                    \
  X(int, hipSetDevice, (int))                                                                      \
  X(int, hipDeviceEnablePeerAccess, (int, unsigned))                                               \
  X(int, hipMemcpyPeerAsync, (uintptr_t, int, uintptr_t, int, size_t, void *))                     \
  X(const char *, hipGetErrorName, (int))                                                          \
  X(const char *, hipGetErrorString, (int))

#define GPU_HIP_CONSTANTS(X) X(hipMemcpyDeviceToDevice, 3) X(hipGLDeviceListAll, 1)

/* A runtime that lacks these has no images, and one that lacks the last cannot share with OpenGL.
 */
#define GPU_HIP_ARRAY_FUNCTIONS(X)                                                                 \
  X(int, hipMemcpy2DToArrayAsync,                                                                  \
    (void *, size_t, size_t, uintptr_t, size_t, size_t, size_t, int, void *))                      \
  X(int, hipMemcpy2DFromArrayAsync,                                                                \
    (uintptr_t, size_t, void *, size_t, size_t, size_t, size_t, int, void *))                      \
  X(int, hipMemcpy3DAsync, (const void *, void *))
#define GPU_HIP_GL_FUNCTIONS(X) X(int, hipGLGetDevices, (unsigned *, int *, unsigned, int))

/* HIP 5.2 exports the two functions for surfaces under the names that C++ gives them. */
#define GPU_HIP_OLD_SURFACE_CREATE "_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc"
#define GPU_HIP_OLD_SURFACE_DESTROY "_Z23hipDestroySurfaceObjectP13__hip_surface"

/* hipMemcpy3DParms, which has these fields once for each side. The extent counts texels. */
typedef struct {
  void *Array;
  size_t Pos[3];
  struct {
    uintptr_t ptr;
    size_t pitch, xsize, ysize;
  } Ptr;
} gpu_hip_side;

typedef struct {
  gpu_hip_side src, dst;
  size_t extent[3];
  int kind;
} gpu_hip_copy;

/* hipKernelNodeParams. `func` may be a module's function; a runtime that disagrees fails. */
typedef struct {
  unsigned blockDim[3];
  void **extra, *func;
  unsigned gridDim[3];
  void **kernelParams;
  unsigned sharedMemBytes;
} gpu_hip_node;

/* hipDeviceGetUuid, which came with 5.2, is `int (void *, int)`. So are hipGetDeviceProperties
 * and, from 6.0, hipGetDevicePropertiesR0600; of their structs only gcnArchName is read. */
#define GPU_HIP_PROPERTIES_SIZE 4096 /* room for either */
#define GPU_HIP_ARCHITECTURE_OFFSET 396
#define GPU_HIP_ARCHITECTURE_OFFSET_R0600 1160

/* hipBLAS. Before its version 3, which comes with HIP 7, it has numbers of its own for types, and
 * takes one of them for how to compute. Then it has HIP's types, and the two COMPUTE numbers. */
#define GPU_HIPBLAS_CONSTANTS(X)                                                                   \
  X(HIPBLAS_OP_N, 111)                                                                             \
  X(HIPBLAS_OP_T, 112)                                                                             \
  X(HIPBLAS_GEMM_DEFAULT, 160)                                                                     \
  X(HIPBLAS_R_16F, 150)                                                                            \
  X(HIPBLAS_R_32F, 151)                                                                            \
  X(HIPBLAS_R_64F, 152)                                                                            \
  X(HIPBLAS_C_32F, 154)                                                                            \
  X(HIPBLAS_C_64F, 155)                                                                            \
  X(HIPBLAS_R_16B, 168)                                                                            \
  X(HIPBLAS_COMPUTE_32F, 2)                                                                        \
  X(HIPBLAS_COMPUTE_64F, 7)                                                                        \
  X(HIP_R_32F, 0)                                                                                  \
  X(HIP_R_64F, 1)                                                                                  \
  X(HIP_R_16F, 2)                                                                                  \
  X(HIP_C_32F, 4)                                                                                  \
  X(HIP_C_64F, 5)                                                                                  \
  X(HIP_R_16BF, 14)

#endif
