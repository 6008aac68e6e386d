#include "core/memory/texture.h"

#include "core/device/context.h"
#include "core/memory/pool.h"

#include <string.h>

bool gpu_image_fits(const gpu_device *device, const gpu_image_format *format, gpu_error *error) {
  static const char *const sides[] = {"wide", "high", "deep"};
  const size_t *most = device->max_image[format->dimensions - 2];
  if (!most[0]) return gpu_fail(error, GPU_NOT_SUPPORTED, "%s has no images", device->id);
  for (int d = 0; d < 3; d++)
    if (format->size[d] > most[d])
      return gpu_fail(error, GPU_NOT_SUPPORTED, "the %dD images of %s are at most %zu %s",
                      format->dimensions, device->id, most[d], sides[d]);
  return true;
}

gpu_block *gpu_texture_take(gpu_context *context, const gpu_image_format *format,
                            gpu_error *error) {
  gpu_image_format stored = *format;
  /* No device has three channels, and OpenCL promises only four. */
  for (bool fits = gpu_image_fits(context->device, format, error); fits; stored.channels = 4) {
    if (stored.channels == 3) continue;
    if (gpu_image_bytes(&stored) > context->device->max_allocation) break;
    gpu_block *block = gpu_pool_take_image(context, &stored, error);
    if (block || error->kind != GPU_NOT_SUPPORTED) return block;
    if (stored.channels == 4) break;
  }
  return gpu_pool_take(context, &context->pool, gpu_image_bytes(format), error);
}

bool gpu_sampler_argument(gpu_context *context, gpu_sampler sampler, uint64_t *room,
                          gpu_argument *argument, gpu_error *error) {
  const gpu_backend *backend = context->backend;
  uint32_t bits = gpu_sampler_bits(sampler);
  void **handle = &context->samplers[sampler.edge][sampler.linear][sampler.normalized],
       *made = *handle;
  if (backend->sampler_create && !made &&
      !backend->sampler_create(context->device, sampler, &made, error))
    return gpu_context_failed(context, error);
  *handle = made;
  size_t size = made ? sizeof made : sizeof bits;
  *argument = (gpu_argument){
      GPU_ARGUMENT_VALUE, size, memcpy(room, made ? (void *)&made : &bits, size), {0}};
  return true;
}

void gpu_samplers_close(gpu_context *context) {
  for (int i = 0; i < GPU_EDGES * 4; i++) {
    void *handle = context->samplers[i / 4][i / 2 % 2][i % 2];
    if (handle) context->backend->sampler_destroy(context->device, handle);
  }
}
