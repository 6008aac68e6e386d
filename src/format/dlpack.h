/* What is used of DLPack 1.x. */
#ifndef GPU_FORMAT_DLPACK_H
#define GPU_FORMAT_DLPACK_H

#include <stdint.h>

/* X(our name, value, DLPack's name) */
#define GPU_DLPACK_CONSTANTS(X)                                                                    \
  X(DLPACK_MAJOR, 1, DLPACK_MAJOR_VERSION)                                                         \
  X(DLPACK_CUDA, 2, kDLCUDA)                                                                       \
  X(DLPACK_OPENCL, 4, kDLOpenCL)                                                                   \
  X(DLPACK_ROCM, 10, kDLROCM)                                                                      \
  X(DLPACK_CUDA_MANAGED, 13, kDLCUDAManaged)                                                       \
  X(DLPACK_INT, 0, kDLInt)                                                                         \
  X(DLPACK_UINT, 1, kDLUInt)                                                                       \
  X(DLPACK_FLOAT, 2, kDLFloat)                                                                     \
  X(DLPACK_BFLOAT, 4, kDLBfloat)                                                                   \
  X(DLPACK_COMPLEX, 5, kDLComplex)                                                                 \
  X(DLPACK_BOOL, 6, kDLBool)                                                                       \
  X(DLPACK_READ_ONLY, 1, DLPACK_FLAG_BITMASK_READ_ONLY)

/* DLManagedTensorVersioned, with its parts laid flat. */
typedef struct gpu_tensor {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct gpu_tensor *self);
  uint64_t flags;
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} gpu_tensor;

#endif
