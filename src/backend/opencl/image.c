#include "backend/opencl/image.h"

#include "backend/opencl/check.h"

#define MOST_FORMATS 512

static const uint32_t orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};
static const uint32_t channel_types[GPU_TYPE_COUNT] = {
    [GPU_U8] = CL_UNORM_INT8,  [GPU_U16] = CL_UNORM_INT16,  [GPU_U32] = CL_UNSIGNED_INT32,
    [GPU_I8] = CL_SIGNED_INT8, [GPU_I16] = CL_SIGNED_INT16, [GPU_I32] = CL_SIGNED_INT32,
    [GPU_F16] = CL_HALF_FLOAT, [GPU_F32] = CL_FLOAT};

static bool is_listed(const gpu_opencl_device *own, uint32_t kind, gpu_opencl_format format) {
  gpu_opencl_format all[MOST_FORMATS];
  uint32_t count = 0;
  if (own->cl.clGetSupportedImageFormats(own->context, CL_MEM_READ_WRITE, kind, MOST_FORMATS, all,
                                         &count) != 0)
    return false;
  for (uint32_t i = 0; i < count && i < MOST_FORMATS; i++)
    if (all[i].image_channel_order == format.image_channel_order &&
        all[i].image_channel_data_type == format.image_channel_data_type)
      return true;
  return false;
}

bool gpu_opencl_image_create(const gpu_device *device, void *stream, gpu_image *image,
                             gpu_error *error) {
  (void)stream;
  const gpu_opencl_device *own = gpu_opencl_of(device);
  const gpu_image_format *wanted = &image->format;
  gpu_opencl_format format = {orders[wanted->channels], channel_types[wanted->type]};
  gpu_opencl_extent extent = {wanted->dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D
                                                      : CL_MEM_OBJECT_IMAGE3D,
                              .image_width = wanted->size[0], .image_height = wanted->size[1],
                              .image_depth = wanted->size[2]};
  bool garbled = own->garbles_halves && wanted->type == GPU_F16 && wanted->channels < 4;
  if (garbled || !is_listed(own, extent.image_type, format))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "%s has no %dD images of %s", device->id,
                    wanted->dimensions, gpu_type_names[wanted->type]);
  /* A CPU's driver is made to take the memory now, as for a buffer. */
  uint64_t flags = CL_MEM_READ_WRITE | (device->type == GPU_TYPE_CPU ? CL_MEM_ALLOC_HOST_PTR : 0);
  int32_t code = 0;
  image->handle = own->cl.clCreateImage(own->context, flags, &format, &extent, NULL, &code);
  if (gpu_opencl_check(code, "clCreateImage", error)) return true;
  if (code == CL_OUT_OF_RESOURCES) error->kind = GPU_OUT_OF_MEMORY;
  if (code == CL_INVALID_IMAGE_SIZE || code == CL_INVALID_IMAGE_DESCRIPTOR ||
      code == CL_IMAGE_FORMAT_NOT_SUPPORTED)
    error->kind = GPU_NOT_SUPPORTED;
  return false;
}

void gpu_opencl_image_destroy(const gpu_device *device, const gpu_image *image) {
  gpu_opencl_of(device)->cl.clReleaseMemObject(image->handle);
}

bool gpu_opencl_image_copy(const gpu_device *device, void *stream, const gpu_image *image,
                           gpu_memory memory, bool inward, gpu_error *error) {
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  const size_t origin[3] = {0, 0, 0}, *size = image->format.size;
  int32_t code = inward
                     ? cl->clEnqueueCopyBufferToImage(stream, memory.handle, image->handle,
                                                      memory.offset, origin, size, 0, NULL, NULL)
                     : cl->clEnqueueCopyImageToBuffer(stream, image->handle, memory.handle, origin,
                                                      size, memory.offset, 0, NULL, NULL);
  return gpu_opencl_check(code, "copying a texture", error);
}

bool gpu_opencl_sampler_create(const gpu_device *device, gpu_sampler sampler, void **handle,
                               gpu_error *error) {
  static const uint32_t modes[GPU_EDGES] = {[GPU_EDGE_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
                                            [GPU_EDGE_ZERO] = CL_ADDRESS_CLAMP,
                                            [GPU_EDGE_WRAP] = CL_ADDRESS_REPEAT,
                                            [GPU_EDGE_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT};
  const gpu_opencl_device *own = gpu_opencl_of(device);
  if (!device->max_image[0][0])
    return gpu_fail(error, GPU_NOT_SUPPORTED, "%s has no images", device->id);
  int32_t code = 0;
  *handle = own->cl.clCreateSampler(own->context, sampler.normalized, modes[sampler.edge],
                                    sampler.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &code);
  return gpu_opencl_check(code, "clCreateSampler", error);
}

void gpu_opencl_sampler_destroy(const gpu_device *device, void *handle) {
  gpu_opencl_of(device)->cl.clReleaseSampler(handle);
}
