// Compiles only if the declarations of CUDA and NVRTC agree with cuda.h and nvrtc.h.
#include "backend/cuda/api.h"
#include "same_call.hpp"
#include "twin_images.hpp"

#include <cuda.h>
#include <cudaGL.h>
#include <nvrtc.h>

#include <string_view>

// cuda.h renames a function to its newest version, which the library exports beside the older
// ones. A name that it renames would fetch an older function than the one checked here.
#define SPELLING(name) #name
#define CHECK_EXPORT(name, spelling)                                                               \
  static_assert(std::string_view(SPELLING(name)) == (spelling) ||                                  \
                    std::string_view(spelling) == "cuDeviceGetUuid" || /* both take the same */    \
                    std::string_view(spelling) == "cuEventElapsedTime",                            \
                spelling);

#define TWIN_CONSTANT(ours, value, cuda, hip) CHECK_CONSTANT(cuda, value)
#define TWIN_FUNCTION(ours, cuda, hip, parameters)                                                 \
  CHECK_FUNCTION(int, cuda, parameters) CHECK_EXPORT(cuda, #cuda)
#define FUNCTION(name, parameters) CHECK_FUNCTION(int, name, parameters) CHECK_EXPORT(name, #name)
#define ATTRIBUTE(name, value) CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_##name, value)

GPU_TWIN_CONSTANTS(TWIN_CONSTANT)
GPU_TWIN_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_GRAPH_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_CAPTURE_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_IMAGE_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_SURFACE_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_GL_FUNCTIONS(TWIN_FUNCTION)
GPU_TWIN_RTC_FUNCTIONS(TWIN_FUNCTION)
GPU_CUDA_CONSTANTS(CHECK_CONSTANT)
GPU_CUDA_FUNCTIONS(FUNCTION)
GPU_CUDA_LAUNCH_FUNCTION(FUNCTION)
GPU_NVRTC_FUNCTIONS(FUNCTION)
GPU_CUDA_ATTRIBUTES(ATTRIBUTE)
CHECK_FUNCTION(const char *, nvrtcGetErrorString, (int))
CHECK_CONSTANT(sizeof(CUuuid), 16)

#define NODE(field) CHECK_FIELD(gpu_cuda_node, field, CUDA_KERNEL_NODE_PARAMS, field)
CHECK_CONSTANT(sizeof(gpu_cuda_node), sizeof(CUDA_KERNEL_NODE_PARAMS))
NODE(func)
NODE(gridDimX)
NODE(blockDimX)
NODE(sharedMemBytes)
NODE(kernelParams)

#define GRID(ours, theirs)                                                                         \
  CHECK_CONSTANT(offsetof(gpu_twin_grid, ours), offsetof(CUlaunchConfig, theirs))
CHECK_CONSTANT(offsetof(gpu_twin_grid, function), sizeof(CUlaunchConfig))
GRID(groups, gridDimX)
GRID(group, blockDimX)
GRID(shared, sharedMemBytes)
GRID(stream, hStream)
GRID(attributes, attrs)
GRID(attribute_count, numAttrs)

CHECK_IMAGE_STRUCTS(CUDA_ARRAY3D_DESCRIPTOR, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC)
#define COPY(ours, theirs) CHECK_FIELD(gpu_cuda_copy, ours, CUDA_MEMCPY3D, theirs)
#define SIDES(field) COPY(src.field, src##field) COPY(dst.field, dst##field)
CHECK_CONSTANT(sizeof(gpu_cuda_copy), sizeof(CUDA_MEMCPY3D))
SIDES(MemoryType)
SIDES(Device)
SIDES(Array)
SIDES(Pitch)
SIDES(Height)
COPY(WidthInBytes, WidthInBytes)
COPY(Height, Height)
COPY(Depth, Depth)
