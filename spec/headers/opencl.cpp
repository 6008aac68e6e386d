// Compiles only if the declarations of OpenCL agree with Khronos's headers.
#include "backend/opencl/api.h"
#include "same_call.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#define FUNCTION(result, name, position, parameters)                                               \
  CHECK_FUNCTION(result, name, parameters)                                                         \
  static_assert(offsetof(cl_icd_dispatch, name) == (position) * sizeof(void *), #name);
#define ATTRIBUTE(name, value, form) static_assert((name) == (value), #name);

GPU_OPENCL_CONSTANTS(CHECK_CONSTANT)
GPU_OPENCL_ERRORS(CHECK_CONSTANT)
GPU_OPENCL_PLATFORM_ATTRIBUTES(ATTRIBUTE)
GPU_OPENCL_DEVICE_ATTRIBUTES(ATTRIBUTE)
GPU_OPENCL_ALL_FUNCTIONS(FUNCTION)
CHECK_CONSTANT(CL_DEVICE_TYPE_ALL, GPU_OPENCL_ALL_DEVICES)

#define FORMAT(field) CHECK_FIELD(gpu_opencl_format, field, cl_image_format, field)
#define EXTENT(field) CHECK_FIELD(gpu_opencl_extent, field, cl_image_desc, field)
CHECK_CONSTANT(sizeof(gpu_opencl_format), sizeof(cl_image_format))
CHECK_CONSTANT(sizeof(gpu_opencl_extent), sizeof(cl_image_desc))
FORMAT(image_channel_order)
FORMAT(image_channel_data_type)
EXTENT(image_type)
EXTENT(image_width)
EXTENT(image_height)
EXTENT(image_depth)
CHECK_CONSTANT(CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE2D_MAX_WIDTH + 1)
CHECK_CONSTANT(CL_DEVICE_IMAGE3D_MAX_DEPTH, CL_DEVICE_IMAGE3D_MAX_WIDTH + 2)
