/* The constants and records that the files of the OpenCL backend share. */
#ifndef GPU_OPENCL_PRIVATE_H
#define GPU_OPENCL_PRIVATE_H

#include "backend/backend.h"
#include "backend/opencl/api.h"

#define GPU_OPENCL_CONSTANT(name, value) name = (value),
#define GPU_OPENCL_ATTRIBUTE(name, value, form) name = (value),
enum { GPU_OPENCL_CONSTANTS(GPU_OPENCL_CONSTANT) };
enum { GPU_OPENCL_ERRORS(GPU_OPENCL_CONSTANT) };
enum { GPU_OPENCL_PLATFORM_ATTRIBUTES(GPU_OPENCL_ATTRIBUTE) };
enum { GPU_OPENCL_DEVICE_ATTRIBUTES(GPU_OPENCL_ATTRIBUTE) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_OPENCL_POINTER(result, name, position, parameters) result(GPU_CALL *name) parameters;
typedef struct {
  GPU_OPENCL_ALL_FUNCTIONS(GPU_OPENCL_POINTER)
} gpu_opencl_functions;

typedef struct {
  gpu_opencl_functions cl;
  void *platform, *id, *context;
  /* What the driver gives as the largest group of every kernel, though it runs larger ones; or 0.
   */
  size_t understated_group;
  bool has_timer;
  bool has_gl;      /* it advertises cl_khr_gl_sharing, and has the functions */
  bool made_for_gl; /* it is an adopted copy, whose context is ours to release */
  /* The clFinish of Mesa 22's Rusticl waits only if a command has not been flushed yet. */
  bool skips_flushed;
  /* PoCL 3 lists images of one half, and reads and writes them as if they had other elements. */
  bool garbles_halves;
  /* AMD's driver has 32 bits for the items of a dimension, and checks that only beside a group. */
  bool narrow_range;
} gpu_opencl_device;

static inline const gpu_opencl_device *gpu_opencl_of(const gpu_device *device) {
  return device->native;
}

#endif
