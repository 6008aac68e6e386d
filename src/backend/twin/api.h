/* What the CUDA driver API and the HIP runtime have in common, and NVRTC and hiprtc likewise: the
 * same arguments and the same numbers under two names. Handles are `void *` here, and a device
 * address is an integer of a pointer's width. */
#ifndef GPU_TWIN_API_H
#define GPU_TWIN_API_H

#include <stddef.h>
#include <stdint.h>

/* X(our name, value, CUDA's name, HIP's name) */
#define GPU_TWIN_CONSTANTS(X)                                                                      \
  X(TWIN_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                          \
  X(TWIN_ECC_UNCORRECTABLE, 214, CUDA_ERROR_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable)          \
  X(TWIN_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                   \
  X(TWIN_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress)                 \
  X(TWIN_LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut)                    \
  X(TWIN_ASSERT, 710, CUDA_ERROR_ASSERT, hipErrorAssert)                                           \
  X(TWIN_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)                      \
  X(TWIN_STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                     \
  X(TWIN_EVENT_DISABLE_TIMING, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming)                  \
  X(TWIN_CAPTURE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed)          \
  X(TWIN_HOST_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                        \
  X(TWIN_FUNCTION_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,                         \
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                                                      \
  X(TWIN_FUNCTION_SHARED_BYTES, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,                            \
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                                                          \
  X(TWIN_FORMAT_U8, 1, CU_AD_FORMAT_UNSIGNED_INT8, HIP_AD_FORMAT_UNSIGNED_INT8)                    \
  X(TWIN_FORMAT_U16, 2, CU_AD_FORMAT_UNSIGNED_INT16, HIP_AD_FORMAT_UNSIGNED_INT16)                 \
  X(TWIN_FORMAT_U32, 3, CU_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_UNSIGNED_INT32)                 \
  X(TWIN_FORMAT_I8, 8, CU_AD_FORMAT_SIGNED_INT8, HIP_AD_FORMAT_SIGNED_INT8)                        \
  X(TWIN_FORMAT_I16, 9, CU_AD_FORMAT_SIGNED_INT16, HIP_AD_FORMAT_SIGNED_INT16)                     \
  X(TWIN_FORMAT_I32, 10, CU_AD_FORMAT_SIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT32)                    \
  X(TWIN_FORMAT_F16, 16, CU_AD_FORMAT_HALF, HIP_AD_FORMAT_HALF)                                    \
  X(TWIN_FORMAT_F32, 32, CU_AD_FORMAT_FLOAT, HIP_AD_FORMAT_FLOAT)                                  \
  X(TWIN_ARRAY_SURFACE, 2, CUDA_ARRAY3D_SURFACE_LDST, hipArraySurfaceLoadStore)                    \
  X(TWIN_RESOURCE_ARRAY, 0, CU_RESOURCE_TYPE_ARRAY, HIP_RESOURCE_TYPE_ARRAY)                       \
  X(TWIN_ADDRESS_WRAP, 0, CU_TR_ADDRESS_MODE_WRAP, HIP_TR_ADDRESS_MODE_WRAP)                       \
  X(TWIN_ADDRESS_CLAMP, 1, CU_TR_ADDRESS_MODE_CLAMP, HIP_TR_ADDRESS_MODE_CLAMP)                    \
  X(TWIN_ADDRESS_MIRROR, 2, CU_TR_ADDRESS_MODE_MIRROR, HIP_TR_ADDRESS_MODE_MIRROR)                 \
  X(TWIN_ADDRESS_BORDER, 3, CU_TR_ADDRESS_MODE_BORDER, HIP_TR_ADDRESS_MODE_BORDER)                 \
  X(TWIN_FILTER_POINT, 0, CU_TR_FILTER_MODE_POINT, HIP_TR_FILTER_MODE_POINT)                       \
  X(TWIN_FILTER_LINEAR, 1, CU_TR_FILTER_MODE_LINEAR, HIP_TR_FILTER_MODE_LINEAR)                    \
  X(TWIN_READ_AS_INTEGER, 1, CU_TRSF_READ_AS_INTEGER, HIP_TRSF_READ_AS_INTEGER)                    \
  X(TWIN_NORMALIZED, 2, CU_TRSF_NORMALIZED_COORDINATES, HIP_TRSF_NORMALIZED_COORDINATES)           \
  X(TWIN_RTC_OUT_OF_MEMORY, 1, NVRTC_ERROR_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY)

/* X(our name, CUDA's name, HIP's name, parameters). Each returns 0 or an error's number. */
#define GPU_TWIN_FUNCTIONS(X)                                                                      \
  X(init, cuInit, hipInit, (unsigned))                                                             \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                                    \
  X(device_get, cuDeviceGet, hipDeviceGet, (int *, int))                                           \
  X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                            \
  X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int))                        \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int, int))              \
  X(memory_info, cuMemGetInfo_v2, hipMemGetInfo, (size_t *, size_t *))                             \
  X(allocate, cuMemAlloc_v2, hipMalloc, (uintptr_t *, size_t))                                     \
  X(release, cuMemFree_v2, hipFree, (uintptr_t))                                                   \
  X(pinned_allocate, cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned))                   \
  X(pinned_release, cuMemFreeHost, hipHostFree, (void *))                                          \
  X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (uintptr_t, const void *, size_t, void *))   \
  X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, uintptr_t, size_t, void *))       \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, (uintptr_t, uintptr_t, size_t, void *))        \
  X(fill8, cuMemsetD8Async, hipMemsetD8Async, (uintptr_t, unsigned char, size_t, void *))          \
  X(fill16, cuMemsetD16Async, hipMemsetD16Async, (uintptr_t, unsigned short, size_t, void *))      \
  X(fill32, cuMemsetD32Async, hipMemsetD32Async, (uintptr_t, unsigned, size_t, void *))            \
  X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void **, unsigned))                  \
  X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void *))                                \
  X(stream_finish, cuStreamSynchronize, hipStreamSynchronize, (void *))                            \
  X(stream_wait, cuStreamWaitEvent, hipStreamWaitEvent, (void *, void *, unsigned))                \
  X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, (float *, void *, void *))             \
  X(can_reach, cuDeviceCanAccessPeer, hipDeviceCanAccessPeer, (int *, int, int))                   \
  X(event_create, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned))                     \
  X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (void *))                                   \
  X(event_record, cuEventRecord, hipEventRecord, (void *, void *))                                 \
  X(event_query, cuEventQuery, hipEventQuery, (void *))                                            \
  X(module_load, cuModuleLoadData, hipModuleLoadData, (void **, const void *))                     \
  X(module_unload, cuModuleUnload, hipModuleUnload, (void *))                                      \
  X(module_function, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *))   \
  X(module_global, cuModuleGetGlobal_v2, hipModuleGetGlobal,                                       \
    (uintptr_t *, size_t *, void *, const char *))                                                 \
  X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, (int *, int, void *))             \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                 \
    (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,         \
     void **, void **))

/* One launch. It begins as CUlaunchConfig does. */
typedef struct {
  unsigned groups[3], group[3], shared;
  void *stream, *attributes;
  unsigned attribute_count;
  void *function, **values;
} gpu_twin_grid;

/* An older driver may lack these. */
#define GPU_TWIN_GRAPH_FUNCTIONS(X)                                                                \
  X(graph_create, cuGraphCreate, hipGraphCreate, (void **, unsigned))                              \
  X(graph_destroy, cuGraphDestroy, hipGraphDestroy, (void *))                                      \
  X(graph_add_kernel, cuGraphAddKernelNode_v2, hipGraphAddKernelNode,                              \
    (void **, void *, void *const *, size_t, const void *))                                        \
  X(graph_prepare, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,                      \
    (void **, void *, unsigned long long))                                                         \
  X(graph_launch, cuGraphLaunch, hipGraphLaunch, (void *, void *))                                 \
  X(graph_release, cuGraphExecDestroy, hipGraphExecDestroy, (void *))

/* These put a library's work in a graph. Only CUDA's are used. */
#define GPU_TWIN_CAPTURE_FUNCTIONS(X)                                                              \
  X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, (void *, int))                  \
  X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (void *, void **))                       \
  X(graph_add_graph, cuGraphAddChildGraphNode, hipGraphAddChildGraphNode,                          \
    (void **, void *, void *const *, size_t, void *))

/* CUDA_ARRAY3D_DESCRIPTOR. A depth of 0 makes an array of two dimensions. */
typedef struct {
  size_t Width, Height, Depth;
  int Format;
  unsigned NumChannels, Flags;
} gpu_twin_array;

/* CUDA_RESOURCE_DESC, for an array. hipResourceDesc starts in the same way. */
typedef struct {
  int resType;
  union {
    void *array;
    int reserved[32];
  } res;
  unsigned flags;
} gpu_twin_resource;

/* CUDA_TEXTURE_DESC */
typedef struct {
  int addressMode[3], filterMode;
  unsigned flags;
  int unused[21]; /* mipmaps, and a border that is zero */
} gpu_twin_sampling;

/* A driver that lacks these has no images. A texture or a surface object has 64 bits. */
#define GPU_TWIN_IMAGE_FUNCTIONS(X)                                                                \
  X(array_create, cuArray3DCreate_v2, hipArray3DCreate, (void **, const void *))                   \
  X(array_destroy, cuArrayDestroy, hipArrayDestroy, (void *))                                      \
  X(texture_create, cuTexObjectCreate, hipTexObjectCreate,                                         \
    (uint64_t *, const void *, const void *, const void *))                                        \
  X(texture_destroy, cuTexObjectDestroy, hipTexObjectDestroy, (uint64_t))

/* One that lacks these cannot write to images in a kernel. */
#define GPU_TWIN_SURFACE_FUNCTIONS(X)                                                              \
  X(surface_create, cuSurfObjectCreate, hipCreateSurfaceObject, (uint64_t *, const void *))        \
  X(surface_destroy, cuSurfObjectDestroy, hipDestroySurfaceObject, (uint64_t))

/* One that lacks these cannot share with OpenGL. */
#define GPU_TWIN_GL_FUNCTIONS(X)                                                                   \
  X(register_buffer, cuGraphicsGLRegisterBuffer, hipGraphicsGLRegisterBuffer,                      \
    (void **, unsigned, unsigned))                                                                 \
  X(register_image, cuGraphicsGLRegisterImage, hipGraphicsGLRegisterImage,                         \
    (void **, unsigned, unsigned, unsigned))                                                       \
  X(unregister, cuGraphicsUnregisterResource, hipGraphicsUnregisterResource, (void *))             \
  X(map, cuGraphicsMapResources, hipGraphicsMapResources, (int, void **, void *))                  \
  X(unmap, cuGraphicsUnmapResources, hipGraphicsUnmapResources, (int, void **, void *))            \
  X(mapped_address, cuGraphicsResourceGetMappedPointer_v2, hipGraphicsResourceGetMappedPointer,    \
    (uintptr_t *, size_t *, void *))                                                               \
  X(mapped_array, cuGraphicsSubResourceGetMappedArray, hipGraphicsSubResourceGetMappedArray,       \
    (void **, void *, unsigned, unsigned))

#define GPU_TWIN_RTC_FUNCTIONS(X)                                                                  \
  X(version, nvrtcVersion, hiprtcVersion, (int *, int *))                                          \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                               \
    (void **, const char *, const char *, int, const char **, const char **))                      \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **))                                 \
  X(add_name, nvrtcAddNameExpression, hiprtcAddNameExpression, (void *, const char *))             \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void *, int, const char **))              \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *, size_t *))                 \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *, char *))                                \
  X(binary_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *, size_t *))                         \
  X(binary, nvrtcGetCUBIN, hiprtcGetCode, (void *, char *))                                        \
  X(lowered_name, nvrtcGetLoweredName, hiprtcGetLoweredName, (void *, const char *, const char **))

/* cuBLAS and hipBLAS: the handle, two transpositions, m, n, k, alpha, a, b, beta, the result, how
 * to compute, and the algorithm. Each matrix is followed by its type and the distance between its
 * columns; in a batch also by that between the matrices, whose count follows the result. */
#define GPU_TWIN_GEMM                                                                              \
  (void *, int, int, int, int, int, const void *, uintptr_t, int, int, uintptr_t, int, int,        \
   const void *, uintptr_t, int, int, int, int)
#define GPU_TWIN_BATCHED_GEMM                                                                      \
  (void *, int, int, int, int, int, const void *, uintptr_t, int, int, long long, uintptr_t, int,  \
   int, long long, const void *, uintptr_t, int, int, long long, int, int, int)
#define GPU_TWIN_BLAS_FUNCTIONS(X)                                                                 \
  X(create, cublasCreate_v2, hipblasCreate, (void **))                                             \
  X(destroy, cublasDestroy_v2, hipblasDestroy, (void *))                                           \
  X(set_stream, cublasSetStream_v2, hipblasSetStream, (void *, void *))                            \
  X(multiply, cublasGemmEx, hipblasGemmEx, GPU_TWIN_GEMM)                                          \
  X(multiply_batch, cublasGemmStridedBatchedEx, hipblasGemmStridedBatchedEx, GPU_TWIN_BATCHED_GEMM)

#endif
