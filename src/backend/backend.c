#include "backend/backend.h"

#include <string.h>

const char *const gpu_device_type_names[] = {
    [GPU_TYPE_GPU] = "gpu", [GPU_TYPE_ACCELERATOR] = "accelerator", [GPU_TYPE_CPU] = "cpu"};

gpu_device *gpu_device_create(const gpu_backend *backend, gpu_listing *listing, int ordinal,
                              size_t native_size, gpu_error *error) {
  if (listing->count == GPU_MAX_DEVICES) {
    gpu_error_set(error, GPU_NOT_SUPPORTED, "more than %d devices", GPU_MAX_DEVICES);
    return NULL;
  }
  gpu_device *device = gpu_allocate(sizeof *device + native_size, error);
  if (!device) return NULL;
  device->backend = backend;
  device->ordinal = ordinal;
  device->native = device + 1;
  snprintf(device->id, sizeof device->id, "%s:%d", backend->name, ordinal);
  listing->devices[listing->count] = device;
  return device;
}

gpu_device *gpu_device_adopt(const gpu_device *listed, size_t native_size, gpu_error *error) {
  gpu_device *device = gpu_allocate(sizeof *device + native_size, error);
  if (!device) return NULL;
  memcpy(device, listed, offsetof(gpu_device, native)); /* other threads change what follows */
  device->native = memcpy(device + 1, listed->native, native_size);
  device->adopted = device->opened = true;
  return device;
}

void gpu_uuid_text(char text[40], const unsigned char bytes[16]) {
  static const unsigned char unknown[16];
  text[0] = '\0';
  if (memcmp(bytes, unknown, sizeof unknown) == 0) return;
  for (int i = 0; i < 16; i++) {
    bool dash = i == 4 || i == 6 || i == 8 || i == 10;
    gpu_append(text, 40, "%s%02x", dash ? "-" : "", bytes[i]);
  }
}

void gpu_device_set_uuid(gpu_device *device, const unsigned char bytes[16]) {
  gpu_uuid_text(device->uuid, bytes);
}

void gpu_device_set_pci(gpu_device *device, unsigned domain, unsigned bus, unsigned slot) {
  snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.0", domain, bus & 0xff, slot & 0x1f);
}

void gpu_listing_skip(gpu_listing *listing, const char *part, const gpu_error *error) {
  gpu_append(listing->skipped, sizeof listing->skipped, "%s%s: %s", listing->skipped[0] ? "; " : "",
             part, error->text);
}

int gpu_folder_length(const char *path) {
  size_t length = strlen(path);
  while (length > 0 && path[length - 1] != '/' && path[length - 1] != '\\') length--;
  return (int)length;
}
