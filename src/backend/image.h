/* Images: memory that a device lays out in its own way, and that kernels sample. */
#ifndef GPU_BACKEND_IMAGE_H
#define GPU_BACKEND_IMAGE_H

#include "base/element.h"

/* What lies outside an image. These are in the order of OpenCL C's addressing modes. */
typedef enum { GPU_EDGE_CLAMP, GPU_EDGE_ZERO, GPU_EDGE_WRAP, GPU_EDGE_MIRROR, GPU_EDGES } gpu_edge;

typedef struct {
  gpu_edge edge;
  bool linear;
  bool normalized; /* coordinates go from 0 to 1, as an edge that repeats needs */
} gpu_sampler;

static inline bool gpu_edge_repeats(gpu_edge edge) {
  return edge == GPU_EDGE_WRAP || edge == GPU_EDGE_MIRROR;
}

/* A sampler as the CLK_ constants of kernels/prelude/macros.cl spell it. */
static inline uint32_t gpu_sampler_bits(gpu_sampler sampler) {
  return (sampler.linear ? 0x20u : 0x10u) | ((uint32_t)sampler.edge + 1) << 1 | sampler.normalized;
}

/* Whether an image's elements are read as floats, and so can be blended. */
static inline bool gpu_type_blends(gpu_type type) {
  return type == GPU_U8 || type == GPU_U16 || type == GPU_F16 || type == GPU_F32;
}

typedef struct {
  gpu_type type; /* one that blends, or i8, i16, i32 or u32 */
  int dimensions, channels;
  size_t size[3]; /* the width, the height, and the depth or 1 */
} gpu_image_format;

static inline size_t gpu_image_row_bytes(const gpu_image_format *format) {
  return format->size[0] * (size_t)format->channels * gpu_type_sizes[format->type];
}

static inline size_t gpu_image_bytes(const gpu_image_format *format) {
  return gpu_image_row_bytes(format) * format->size[1] * format->size[2];
}

/* What CUDA and HIP kernels know of an image: `__gpu_picture` in kernels/prelude/image.cuh. */
typedef struct {
  uint64_t textures[2][GPU_EDGES]; /* nearest, then linear; normalized where the edge repeats */
  uint64_t surface;                /* 0 where the driver cannot write to it */
  int32_t size[3], channels, type;
} gpu_image_objects;

typedef struct {
  gpu_image_format format;
  void *handle; /* the memory argument that a kernel in OpenCL C takes */
  void *array;  /* on CUDA and HIP, as is the next */
  gpu_image_objects objects;
} gpu_image;

#endif
