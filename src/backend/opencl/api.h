/* The part of OpenCL 1.2 that is used. Handles and callbacks are `void *` here. */
#ifndef GPU_OPENCL_API_H
#define GPU_OPENCL_API_H

#include "backend/opencl/attributes.h"
#include "backend/opencl/errors.h"

#include <stddef.h>
#include <stdint.h>

#define GPU_OPENCL_ALL_DEVICES 0xFFFFFFFFu /* CL_DEVICE_TYPE_ALL */

/* What a driver of cl_khr_icd 2.0 has at the start of its dispatch table. */
#define GPU_OPENCL_ICD2_TAG (sizeof(void *) == 4 ? 0x434C3331ull : 0x4F50454E434C3331ull)

/* X(name, value) */
#define GPU_OPENCL_CONSTANTS(X)                                                                    \
  X(CL_DEVICE_TYPE_CPU, (1 << 1))                                                                  \
  X(CL_DEVICE_TYPE_GPU, (1 << 2))                                                                  \
  X(CL_DEVICE_UUID_KHR, 0x106A)                                                                    \
  X(CL_DEVICE_PCI_BUS_INFO_KHR, 0x410F)                                                            \
  X(CL_DEVICE_TOPOLOGY_AMD, 0x4037)                                                                \
  X(CL_DEVICE_BOARD_NAME_AMD, 0x4038)                                                              \
  X(CL_CONTEXT_PLATFORM, 0x1084)                                                                   \
  X(CL_QUEUE_CONTEXT, 0x1090)                                                                      \
  X(CL_QUEUE_DEVICE, 0x1091)                                                                       \
  X(CL_QUEUE_PROPERTIES, 0x1093)                                                                   \
  X(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, (1 << 0))                                              \
  X(CL_QUEUE_PROFILING_ENABLE, (1 << 1))                                                           \
  X(CL_PROFILING_COMMAND_START, 0x1282)                                                            \
  X(CL_PROFILING_COMMAND_END, 0x1283)                                                              \
  X(CL_MEM_SIZE, 0x1102)                                                                           \
  X(CL_MEM_CONTEXT, 0x1106)                                                                        \
  X(CL_MEM_ASSOCIATED_MEMOBJECT, 0x1107)                                                           \
  X(CL_MEM_OFFSET, 0x1108)                                                                         \
  X(CL_MEM_READ_WRITE, (1 << 0))                                                                   \
  X(CL_MEM_ALLOC_HOST_PTR, (1 << 4))                                                               \
  X(CL_MAP_READ, (1 << 0))                                                                         \
  X(CL_MAP_WRITE, (1 << 1))                                                                        \
  X(CL_BUFFER_CREATE_TYPE_REGION, 0x1220)                                                          \
  X(CL_PROGRAM_BINARY_SIZES, 0x1165)                                                               \
  X(CL_PROGRAM_BINARIES, 0x1166)                                                                   \
  X(CL_PROGRAM_KERNEL_NAMES, 0x1168)                                                               \
  X(CL_PROGRAM_BUILD_LOG, 0x1183)                                                                  \
  X(CL_KERNEL_NUM_ARGS, 0x1191)                                                                    \
  X(CL_KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196)                                                       \
  X(CL_KERNEL_ARG_TYPE_NAME, 0x1198)                                                               \
  X(CL_KERNEL_ARG_TYPE_QUALIFIER, 0x1199)                                                          \
  X(CL_KERNEL_ARG_NAME, 0x119A)                                                                    \
  X(CL_KERNEL_ARG_ADDRESS_GLOBAL, 0x119B)                                                          \
  X(CL_KERNEL_ARG_ADDRESS_LOCAL, 0x119C)                                                           \
  X(CL_KERNEL_ARG_ADDRESS_CONSTANT, 0x119D)                                                        \
  X(CL_KERNEL_ARG_TYPE_CONST, (1 << 0))                                                            \
  X(CL_KERNEL_WORK_GROUP_SIZE, 0x11B0)                                                             \
  X(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 0x11B1)                                                     \
  X(CL_KERNEL_LOCAL_MEM_SIZE, 0x11B2)                                                              \
  X(CL_KERNEL_ARG_ACCESS_QUALIFIER, 0x1197)                                                        \
  X(CL_KERNEL_ARG_ACCESS_READ_ONLY, 0x11A0)                                                        \
  X(CL_MEM_OBJECT_IMAGE2D, 0x10F1)                                                                 \
  X(CL_MEM_OBJECT_IMAGE3D, 0x10F2)                                                                 \
  X(CL_R, 0x10B0)                                                                                  \
  X(CL_RG, 0x10B2)                                                                                 \
  X(CL_RGBA, 0x10B5)                                                                               \
  X(CL_UNORM_INT8, 0x10D2)                                                                         \
  X(CL_UNORM_INT16, 0x10D3)                                                                        \
  X(CL_SIGNED_INT8, 0x10D7)                                                                        \
  X(CL_SIGNED_INT16, 0x10D8)                                                                       \
  X(CL_SIGNED_INT32, 0x10D9)                                                                       \
  X(CL_UNSIGNED_INT32, 0x10DC)                                                                     \
  X(CL_HALF_FLOAT, 0x10DD)                                                                         \
  X(CL_FLOAT, 0x10DE)                                                                              \
  X(CL_ADDRESS_CLAMP_TO_EDGE, 0x1131)                                                              \
  X(CL_ADDRESS_CLAMP, 0x1132)                                                                      \
  X(CL_ADDRESS_REPEAT, 0x1133)                                                                     \
  X(CL_ADDRESS_MIRRORED_REPEAT, 0x1134)                                                            \
  X(CL_FILTER_NEAREST, 0x1140)                                                                     \
  X(CL_FILTER_LINEAR, 0x1141)                                                                      \
  X(CL_CONTEXT_PROPERTIES, 0x1082)                                                                 \
  X(CL_GL_CONTEXT_KHR, 0x2008)                                                                     \
  X(CL_EGL_DISPLAY_KHR, 0x2009)                                                                    \
  X(CL_GLX_DISPLAY_KHR, 0x200A)                                                                    \
  X(CL_WGL_HDC_KHR, 0x200B)                                                                        \
  X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)                                                     \
  X(CL_COMPLETE, 0x0)

/* X(result, name, position in a driver's dispatch table, parameters) */
#define GPU_OPENCL_FUNCTIONS(X)                                                                    \
  X(int32_t, clGetPlatformIDs, 0, (uint32_t, void **, uint32_t *))                                 \
  X(int32_t, clGetPlatformInfo, 1, (void *, uint32_t, size_t, void *, size_t *))                   \
  X(int32_t, clGetDeviceIDs, 2, (void *, uint64_t, uint32_t, void **, uint32_t *))                 \
  X(int32_t, clGetDeviceInfo, 3, (void *, uint32_t, size_t, void *, size_t *))                     \
  X(void *, clCreateContext, 4,                                                                    \
    (const intptr_t *, uint32_t, void *const *, void *, void *, int32_t *))                        \
  X(void *, clCreateCommandQueue, 9, (void *, void *, uint64_t, int32_t *))                        \
  X(int32_t, clReleaseCommandQueue, 11, (void *))                                                  \
  X(int32_t, clGetCommandQueueInfo, 12, (void *, uint32_t, size_t, void *, size_t *))              \
  X(void *, clCreateBuffer, 14, (void *, uint64_t, size_t, void *, int32_t *))                     \
  X(int32_t, clReleaseMemObject, 18, (void *))                                                     \
  X(int32_t, clGetMemObjectInfo, 20, (void *, uint32_t, size_t, void *, size_t *))                 \
  X(void *, clCreateProgramWithSource, 26,                                                         \
    (void *, uint32_t, const char **, const size_t *, int32_t *))                                  \
  X(void *, clCreateProgramWithBinary, 27,                                                         \
    (void *, uint32_t, void *const *, const size_t *, const unsigned char **, int32_t *,           \
     int32_t *))                                                                                   \
  X(int32_t, clReleaseProgram, 29, (void *))                                                       \
  X(int32_t, clBuildProgram, 30, (void *, uint32_t, void *const *, const char *, void *, void *))  \
  X(int32_t, clGetProgramInfo, 32, (void *, uint32_t, size_t, void *, size_t *))                   \
  X(int32_t, clGetProgramBuildInfo, 33, (void *, void *, uint32_t, size_t, void *, size_t *))      \
  X(void *, clCreateKernel, 34, (void *, const char *, int32_t *))                                 \
  X(int32_t, clReleaseKernel, 37, (void *))                                                        \
  X(int32_t, clSetKernelArg, 38, (void *, uint32_t, size_t, const void *))                         \
  X(int32_t, clGetKernelInfo, 39, (void *, uint32_t, size_t, void *, size_t *))                    \
  X(int32_t, clGetKernelWorkGroupInfo, 40, (void *, void *, uint32_t, size_t, void *, size_t *))   \
  X(int32_t, clGetEventInfo, 42, (void *, uint32_t, size_t, void *, size_t *))                     \
  X(int32_t, clReleaseEvent, 44, (void *))                                                         \
  X(int32_t, clGetEventProfilingInfo, 45, (void *, uint32_t, size_t, void *, size_t *))            \
  X(int32_t, clFlush, 46, (void *))                                                                \
  X(int32_t, clFinish, 47, (void *))                                                               \
  X(int32_t, clEnqueueReadBuffer, 48,                                                              \
    (void *, void *, uint32_t, size_t, size_t, void *, uint32_t, void *const *, void **))          \
  X(int32_t, clEnqueueWriteBuffer, 49,                                                             \
    (void *, void *, uint32_t, size_t, size_t, const void *, uint32_t, void *const *, void **))    \
  X(int32_t, clEnqueueCopyBuffer, 50,                                                              \
    (void *, void *, void *, size_t, size_t, size_t, uint32_t, void *const *, void **))            \
  X(void *, clEnqueueMapBuffer, 56,                                                                \
    (void *, void *, uint32_t, uint64_t, size_t, size_t, uint32_t, void *const *, void **,         \
     int32_t *))                                                                                   \
  X(int32_t, clEnqueueUnmapMemObject, 58,                                                          \
    (void *, void *, void *, uint32_t, void *const *, void **))                                    \
  X(int32_t, clEnqueueNDRangeKernel, 59,                                                           \
    (void *, void *, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t,           \
     void *const *, void **))                                                                      \
  X(void *, clCreateSubBuffer, 82, (void *, uint64_t, uint32_t, const void *, int32_t *))          \
  X(int32_t, clGetKernelArgInfo, 101, (void *, uint32_t, uint32_t, size_t, void *, size_t *))      \
  X(int32_t, clEnqueueFillBuffer, 102,                                                             \
    (void *, void *, const void *, size_t, size_t, size_t, uint32_t, void *const *, void **))      \
  X(int32_t, clEnqueueMarkerWithWaitList, 105, (void *, uint32_t, void *const *, void **))         \
  X(int32_t, clEnqueueBarrierWithWaitList, 106, (void *, uint32_t, void *const *, void **))

/* A driver may lack these, or have stubs that end the process. Call them only on a device that
 * advertises images, or cl_khr_gl_sharing. */
#define GPU_OPENCL_IMAGE_FUNCTIONS(X)                                                              \
  X(int32_t, clGetSupportedImageFormats, 19,                                                       \
    (void *, uint64_t, uint32_t, uint32_t, void *, uint32_t *))                                    \
  X(void *, clCreateSampler, 22, (void *, uint32_t, uint32_t, uint32_t, int32_t *))                \
  X(int32_t, clReleaseSampler, 24, (void *))                                                       \
  X(int32_t, clEnqueueCopyImageToBuffer, 54,                                                       \
    (void *, void *, void *, const size_t *, const size_t *, size_t, uint32_t, void *const *,      \
     void **))                                                                                     \
  X(int32_t, clEnqueueCopyBufferToImage, 55,                                                       \
    (void *, void *, void *, size_t, const size_t *, const size_t *, uint32_t, void *const *,      \
     void **))                                                                                     \
  X(void *, clCreateImage, 96, (void *, uint64_t, const void *, const void *, void *, int32_t *))
#define GPU_OPENCL_GL_FUNCTIONS(X)                                                                 \
  X(int32_t, clReleaseContext, 7, (void *))                                                        \
  X(int32_t, clGetContextInfo, 8, (void *, uint32_t, size_t, void *, size_t *))                    \
  X(void *, clCreateFromGLBuffer, 66, (void *, uint64_t, uint32_t, int32_t *))                     \
  X(int32_t, clEnqueueAcquireGLObjects, 72,                                                        \
    (void *, uint32_t, void *const *, uint32_t, void *const *, void **))                           \
  X(int32_t, clEnqueueReleaseGLObjects, 73,                                                        \
    (void *, uint32_t, void *const *, uint32_t, void *const *, void **))

#define GPU_OPENCL_ALL_FUNCTIONS(X)                                                                \
  GPU_OPENCL_FUNCTIONS(X) GPU_OPENCL_IMAGE_FUNCTIONS(X) GPU_OPENCL_GL_FUNCTIONS(X)

/* cl_image_format */
typedef struct {
  uint32_t image_channel_order, image_channel_data_type;
} gpu_opencl_format;

/* cl_image_desc */
typedef struct {
  uint32_t image_type;
  size_t image_width, image_height, image_depth, image_array_size, image_row_pitch,
      image_slice_pitch;
  uint32_t num_mip_levels, num_samples;
  void *buffer;
} gpu_opencl_extent;

#define GPU_CLBLAST_CONSTANTS(X)                                                                   \
  X(CLBlastLayoutRowMajor, 101) X(CLBlastTransposeNo, 111) X(CLBlastTransposeYes, 112)

/* The layout, two transpositions, m, n, k, alpha, a, b, beta, the result, the queue and an event.
 * Each matrix is its memory, its first element and the distance between its rows. */
#define GPU_CLBLAST_GEMM(T)                                                                        \
  (int, int, int, size_t, size_t, size_t, T, void *, size_t, size_t, void *, size_t, size_t, T,    \
   void *, size_t, size_t, void **, void **)

/* The same for a batch: each matrix also has the distance to the next, and their count follows. */
#define GPU_CLBLAST_BATCHED_GEMM(T)                                                                \
  (int, int, int, size_t, size_t, size_t, T, void *, size_t, size_t, size_t, void *, size_t,       \
   size_t, size_t, T, void *, size_t, size_t, size_t, size_t, void **, void **)

/* X(name, parameters). Each returns 0 or an error's number. */
#define GPU_CLBLAST_FUNCTIONS(X)                                                                   \
  X(CLBlastSgemm, GPU_CLBLAST_GEMM(float))                                                         \
  X(CLBlastDgemm, GPU_CLBLAST_GEMM(double))                                                        \
  X(CLBlastSgemmStridedBatched, GPU_CLBLAST_BATCHED_GEMM(float))                                   \
  X(CLBlastDgemmStridedBatched, GPU_CLBLAST_BATCHED_GEMM(double))

#endif
