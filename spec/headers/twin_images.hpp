// The structs for images that CUDA and HIP share, against one vendor's three.
#pragma once

#define CHECK_IMAGE_STRUCTS(Array, Resource, Sampling)                                             \
  CHECK_CONSTANT(sizeof(gpu_twin_array), sizeof(Array))                                            \
  CHECK_FIELD(gpu_twin_array, Height, Array, Height)                                               \
  CHECK_FIELD(gpu_twin_array, Depth, Array, Depth)                                                 \
  CHECK_FIELD(gpu_twin_array, Format, Array, Format)                                               \
  CHECK_FIELD(gpu_twin_array, NumChannels, Array, NumChannels)                                     \
  CHECK_FIELD(gpu_twin_array, Flags, Array, Flags)                                                 \
  CHECK_CONSTANT(sizeof(gpu_twin_resource), sizeof(Resource))                                      \
  CHECK_FIELD(gpu_twin_resource, resType, Resource, resType)                                       \
  CHECK_FIELD(gpu_twin_resource, res, Resource, res)                                               \
  CHECK_CONSTANT(sizeof(gpu_twin_sampling), sizeof(Sampling))                                      \
  CHECK_FIELD(gpu_twin_sampling, addressMode, Sampling, addressMode)                               \
  CHECK_FIELD(gpu_twin_sampling, filterMode, Sampling, filterMode)                                 \
  CHECK_FIELD(gpu_twin_sampling, flags, Sampling, flags)
