#include "backend/gl/pairing.h"

#include <string.h>

void gpu_gl_identify(gpu_gl *gl, const gpu_gl_visit *visit) {
  unsigned char uuid[16] = {0};
  if (gl->has_uuid && gl->glGetUnsignedBytei_vEXT &&
      gpu_gl_integer(gl, GL_NUM_DEVICE_UUIDS_EXT) == 1)
    gl->glGetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, uuid);
  gpu_gl_take_error(visit); /* Mesa lists the extension in versions that lack its functions */
  gpu_uuid_text(gl->uuid, uuid);
}

bool gpu_gl_has_card(const gpu_gl *gl, gpu_error *error) {
  static const char *const software[] = {
      "llvmpipe", "softpipe", "SwiftShader", "Software Rasterizer", "Microsoft Basic Render",
      "SWR "};
  for (size_t i = 0; i < GPU_COUNT(software); i++)
    if (strstr(gl->renderer, software[i]))
      return gpu_fail(error, GPU_NOT_SUPPORTED, "a software renderer draws (%s)", gl->renderer);
  return true;
}

/* As devices spell it, or NULL. A layer over another API names the card only in its renderer. */
static const char *vendor_of(const gpu_gl *gl) {
  static const char *const signs[][2] = {{"NVIDIA", "NVIDIA"}, {"nouveau", "NVIDIA"},
                                         {"Intel", "Intel"},   {"AMD", "AMD"},
                                         {"Radeon", "AMD"},    {"ATI ", "AMD"}};
  for (size_t i = 0; i < GPU_COUNT(signs); i++)
    if (strstr(gl->vendor, signs[i][0]) || strstr(gl->renderer, signs[i][0])) return signs[i][1];
  return NULL;
}

bool gpu_gl_same_vendor(const gpu_gl *gl, const gpu_device *device) {
  const char *vendor = vendor_of(gl);
  return strcmp(vendor ? vendor : gl->vendor, device->vendor) == 0;
}

bool gpu_gl_may_pair(const gpu_gl *gl, const gpu_device *device, gpu_error *error) {
  if (!gpu_gl_has_card(gl, error)) return false;
  if (device->type == GPU_TYPE_CPU)
    return gpu_fail(error, GPU_NOT_SUPPORTED, "a card draws (%s), and %s computes on the CPU",
                    gl->renderer, device->id);
  /* Only NVIDIA's own drivers are known to give a card one identity in every API. */
  bool identified = strstr(gl->vendor, "NVIDIA") && gl->uuid[0] && device->uuid[0];
  bool is_known = strcmp(device->vendor, "NVIDIA") == 0 || strcmp(device->vendor, "AMD") == 0 ||
                  strcmp(device->vendor, "Intel") == 0;
  if ((!gpu_gl_same_vendor(gl, device) && (vendor_of(gl) || is_known)) ||
      (identified && strcmp(gl->uuid, device->uuid) != 0))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "another card draws (%s), not %s (%s)", gl->renderer,
                    device->id, device->name);
  return true;
}

/* A driver may call OpenGL itself, and bind the buffer there. */
bool gpu_gl_register(gpu_gl_visit *visit, const gpu_device *device, gpu_gl_resource *resource,
                     gpu_error *error) {
  int before = visit->count;
  if (!resource->target) gpu_gl_set(visit, GPU_GL_BUFFER, GL_ARRAY_BUFFER, resource->name);
  visit->gl->glFinish();
  bool registered = device->backend->gl_register(device, &visit->gl->handles, resource, error);
  gpu_gl_restore(visit, before);
  gpu_gl_take_error(visit);
  return registered;
}

bool gpu_gl_try_sharing(gpu_gl_visit *visit, const gpu_device *device, unsigned buffer,
                        gpu_error *error) {
  gpu_gl_resource resource = {.name = buffer};
  if (!gpu_gl_register(visit, device, &resource, error)) return false;
  device->backend->gl_unregister(device, &resource);
  return true;
}
