/* Images. OpenCL C chooses its sampler in the kernel, where these vendors fix it in a texture
 * object. So an image has an object for each sampler, and a kernel gets the address of their list.
 */
#include "backend/twin/twin.h"

static const int formats[GPU_TYPE_COUNT] = {
    [GPU_U8] = TWIN_FORMAT_U8,   [GPU_U16] = TWIN_FORMAT_U16, [GPU_U32] = TWIN_FORMAT_U32,
    [GPU_I8] = TWIN_FORMAT_I8,   [GPU_I16] = TWIN_FORMAT_I16, [GPU_I32] = TWIN_FORMAT_I32,
    [GPU_F16] = TWIN_FORMAT_F16, [GPU_F32] = TWIN_FORMAT_F32};

static const int address_modes[GPU_EDGES] = {[GPU_EDGE_CLAMP] = TWIN_ADDRESS_CLAMP,
                                             [GPU_EDGE_ZERO] = TWIN_ADDRESS_BORDER,
                                             [GPU_EDGE_WRAP] = TWIN_ADDRESS_WRAP,
                                             [GPU_EDGE_MIRROR] = TWIN_ADDRESS_MIRROR};

/* A driver may refuse the flag for surfaces, and still have them. */
static int make_array(const gpu_twin_driver *driver, gpu_image *image) {
  const gpu_image_format *format = &image->format;
  gpu_twin_array array = {format->size[0],
                          format->size[1],
                          format->dimensions == 3 ? format->size[2] : 0,
                          formats[format->type],
                          (unsigned)format->channels,
                          TWIN_ARRAY_SURFACE};
  int code = driver->array_create(&image->array, &array);
  array.Flags = 0;
  if (code != 0 && code != TWIN_OUT_OF_MEMORY) code = driver->array_create(&image->array, &array);
  if (code != 0) image->array = NULL;
  return code;
}

static int make_objects(const gpu_twin_driver *driver, gpu_image *image) {
  const gpu_twin_resource resource = {.resType = TWIN_RESOURCE_ARRAY, .res.array = image->array};
  bool blends = gpu_type_blends(image->format.type);
  for (int linear = 0; linear <= blends; linear++) {
    for (gpu_edge edge = 0; edge < GPU_EDGES; edge++) {
      int mode = address_modes[edge];
      gpu_twin_sampling sampling = {.addressMode = {mode, mode, mode},
                                    .filterMode = linear ? TWIN_FILTER_LINEAR : TWIN_FILTER_POINT,
                                    .flags = (blends ? 0 : TWIN_READ_AS_INTEGER) |
                                             (gpu_edge_repeats(edge) ? TWIN_NORMALIZED : 0)};
      uint64_t object = 0;
      int code = driver->texture_create(&object, &resource, &sampling, NULL);
      if (code != 0) return code;
      image->objects.textures[linear][edge] = object;
      if (!blends) image->objects.textures[1][edge] = object;
    }
  }
  uint64_t surface = 0;
  int code = driver->has_surfaces ? driver->surface_create(&surface, &resource) : 0;
  if (code == 0) image->objects.surface = surface;
  return code == TWIN_OUT_OF_MEMORY ? code : 0;
}

bool gpu_twin_image_create(const gpu_device *device, void *stream, gpu_image *image,
                           gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  const gpu_image_format *format = &image->format;
  image->objects = (gpu_image_objects){
      .size = {(int32_t)format->size[0], (int32_t)format->size[1], (int32_t)format->size[2]},
      .channels = format->channels,
      .type = format->type};
  int saved;
  if (!gpu_twin_enter(device, &saved, error)) return false;
  uintptr_t list = 0;
  int code = make_array(driver, image);
  if (code == 0) code = make_objects(driver, image);
  if (code == 0) code = driver->allocate(&list, sizeof image->objects);
  if (code == 0) {
    image->handle = (void *)list;
    code = driver->upload(list, &image->objects, sizeof image->objects, stream);
  }
  if (gpu_twin_leave(device, saved, code, "making a texture", error)) return true;
  gpu_twin_image_destroy(device, image);
  return false;
}

void gpu_twin_image_destroy(const gpu_device *device, const gpu_image *image) {
  const gpu_image_objects *objects = &image->objects;
  if (image->handle) GPU_TWIN_DISPOSE(release, (uintptr_t)image->handle);
  if (objects->surface) GPU_TWIN_DISPOSE(surface_destroy, objects->surface);
  for (int linear = 0; linear <= gpu_type_blends(image->format.type); linear++)
    for (gpu_edge edge = 0; edge < GPU_EDGES; edge++)
      if (objects->textures[linear][edge])
        GPU_TWIN_DISPOSE(texture_destroy, objects->textures[linear][edge]);
  if (image->array) GPU_TWIN_DISPOSE(array_destroy, image->array);
}

bool gpu_twin_image_copy(const gpu_device *device, void *stream, const gpu_image *image,
                         gpu_memory memory, bool inward, gpu_error *error) {
  int saved;
  return GPU_TWIN_CALL("copying a texture", copy_array, image->array, &image->format,
                       gpu_twin_address(memory), inward, stream);
}
