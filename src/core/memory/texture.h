/* Memory for textures, and samplers for kernels. */
#ifndef GPU_CORE_TEXTURE_H
#define GPU_CORE_TEXTURE_H

#include "core/types.h"

/* Whether the device's images reach that size. If not, `error` says why. */
bool gpu_image_fits(const gpu_device *device, const gpu_image_format *format, gpu_error *error);

/* A block with one holder for texels of 1 to 4 channels. It is an image where the device has one
 * for them, which may have more channels. Otherwise it is plain memory, with the texels dense. */
gpu_block *gpu_texture_take(gpu_context *context, const gpu_image_format *format, gpu_error *error);

/* Makes a kernel's argument of a sampler, with its value in `*room`. */
bool gpu_sampler_argument(gpu_context *context, gpu_sampler sampler, uint64_t *room,
                          gpu_argument *argument, gpu_error *error);

/* The context's streams are idle. */
void gpu_samplers_close(gpu_context *context);

#endif
