// Compiles only if the declarations of HIP and hiprtc agree with AMD's headers.
#include "backend/hip/api.h"
#include "same_call.hpp"
#include "twin_images.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the headers read these
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
// NOLINTEND(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#if __has_include(<hip/hip_gl_interop.h>)
#include <hip/hip_gl_interop.h>
#endif

#define TWIN_CONSTANT(ours, value, cuda, hip) CHECK_CONSTANT(hip, value)
#define TWIN_FUNCTION(ours, cuda, hip, parameters) CHECK_FUNCTION(int, hip, parameters)
#define ATTRIBUTE(name, value) CHECK_CONSTANT(hipDeviceAttribute##name, value)

GPU_TWIN_CONSTANTS(TWIN_CONSTANT)
GPU_TWIN_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_GRAPH_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_IMAGE_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_SURFACE_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_GL_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_RTC_FUNCTIONS(TWIN_FUNCTION)
GPU_HIP_FUNCTIONS(CHECK_FUNCTION)
GPU_HIP_ARRAY_FUNCTIONS(CHECK_FUNCTION)
GPU_HIP_GL_FUNCTIONS(CHECK_FUNCTION)
GPU_HIP_CONSTANTS(CHECK_CONSTANT)
GPU_HIP_ATTRIBUTES(ATTRIBUTE)
CHECK_FUNCTION(const char *, hiprtcGetErrorString, (int))
CHECK_FUNCTION(int, hipDeviceGetUuid, (void *, int))
CHECK_FUNCTION(int, hipGetDeviceProperties, (void *, int))
CHECK_CONSTANT(sizeof(hipUUID), 16)

// A header describes one version of the struct, so each run checks one of the two offsets.
static_assert(sizeof(hipDeviceProp_t) <= GPU_HIP_PROPERTIES_SIZE, "hipDeviceProp_t");
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR < 6
                                                             ? GPU_HIP_ARCHITECTURE_OFFSET
                                                             : GPU_HIP_ARCHITECTURE_OFFSET_R0600),
              "gcnArchName");

#define NODE(field) CHECK_FIELD(gpu_hip_node, field, hipKernelNodeParams, field)
CHECK_CONSTANT(sizeof(gpu_hip_node), sizeof(hipKernelNodeParams))
NODE(func)
NODE(gridDim)
NODE(blockDim)
NODE(sharedMemBytes)
NODE(kernelParams)

CHECK_IMAGE_STRUCTS(HIP_ARRAY3D_DESCRIPTOR, HIP_RESOURCE_DESC, HIP_TEXTURE_DESC)
CHECK_CONSTANT(offsetof(hipResourceDesc, res), offsetof(gpu_twin_resource, res))
CHECK_CONSTANT(int(hipResourceTypeArray), int(HIP_RESOURCE_TYPE_ARRAY))
#define COPY(ours, theirs) CHECK_FIELD(gpu_hip_copy, ours, hipMemcpy3DParms, theirs)
#define SIDES(field) COPY(src.field, src##field) COPY(dst.field, dst##field)
CHECK_CONSTANT(sizeof(gpu_hip_copy), sizeof(hipMemcpy3DParms))
SIDES(Array)
SIDES(Ptr.ptr)
SIDES(Ptr.pitch)
SIDES(Ptr.xsize)
SIDES(Ptr.ysize)
COPY(extent, extent)
COPY(kind, kind)
