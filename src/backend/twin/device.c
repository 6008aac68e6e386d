/* Listing devices, making one current, and the driver's errors. */
#include "backend/twin/twin.h"

#include <stdlib.h>

GPU_RARE bool gpu_twin_check(const gpu_twin_driver *driver, int code, const char *call,
                             gpu_error *error) {
  if (code == 0) return true;
  const char *name = NULL, *meaning = NULL;
  driver->explain(code, &name, &meaning);
  if (!name) name = "an unknown error";
  if (code == TWIN_LAUNCH_TIMEOUT)
    meaning = "the display's watchdog ended a kernel that ran too long";
  if (driver->is_fault(code))
    gpu_error_set(error, GPU_DEVICE_FAULT, "%s (%d)", name, code);
  else
    gpu_error_set(error, code == TWIN_OUT_OF_MEMORY ? GPU_OUT_OF_MEMORY : GPU_DRIVER_ERROR,
                  "%s gave %s (%d)", call, name, code);
  if (meaning) gpu_append(error->text, sizeof error->text, ": %s", meaning);
  error->code = code;
  return false;
}

bool gpu_twin_enter(const gpu_device *device, int *saved, gpu_error *error) {
  const gpu_twin_device *twin = device->native;
  *saved = -1;
  int code = twin->driver->enter(twin, saved);
  return code == 0 || gpu_twin_check(twin->driver, code, "choosing the device", error);
}

bool gpu_twin_leave(const gpu_device *device, int saved, int code, const char *call,
                    gpu_error *error) {
  const gpu_twin_driver *driver = gpu_twin_driver_of(device);
  if (saved != -1) driver->leave(saved);
  return code == 0 || gpu_twin_check(driver, code, call, error);
}

int gpu_twin_attribute(const gpu_device *device, int attribute) {
  const gpu_twin_device *twin = device->native;
  int value = 0;
  return twin->driver->device_attribute(&value, attribute, twin->handle) == 0 ? value : 0;
}

void gpu_twin_properties(const gpu_device *device, const gpu_twin_property *properties,
                         size_t count, gpu_properties *sink) {
  const gpu_twin_device *twin = device->native;
  for (size_t i = 0; i < count; i++) {
    int value = 0;
    if (twin->driver->device_attribute(&value, properties[i].number, twin->handle) == 0)
      sink->integer(sink, properties[i].name, value);
  }
}

static bool describe(gpu_device *device, const gpu_twin_attributes *numbers, gpu_error *error) {
  gpu_twin_device *twin = device->native;
  const gpu_twin_driver *driver = twin->driver;
  size_t memory = 0;
  int code = driver->device_get(&twin->handle, device->ordinal);
  if (code == 0) code = driver->device_name(device->name, sizeof device->name - 1, twin->handle);
  if (code == 0) code = driver->device_memory(&memory, twin->handle);
  if (!gpu_twin_check(driver, code, "asking about the device", error)) return false;

  device->type = GPU_TYPE_GPU;
  device->f64 = device->atomics64 = true;
  device->memory = device->max_allocation = memory;
  device->integrated = gpu_twin_attribute(device, numbers->integrated) != 0;
  device->compute_units = (size_t)gpu_twin_attribute(device, numbers->compute_units);
  device->max_group_size = (size_t)gpu_twin_attribute(device, numbers->max_group_size);
  device->subgroup_size = (size_t)gpu_twin_attribute(device, numbers->subgroup_size);
  device->shared_memory = (uint64_t)gpu_twin_attribute(device, numbers->shared_memory);
  for (int d = 0; d < 3; d++) {
    device->max_group[d] = (size_t)gpu_twin_attribute(device, numbers->max_group_x + d);
    device->max_groups[d] = (unsigned)gpu_twin_attribute(device, numbers->max_groups_x + d);
    if (device->max_group[d] == 0 || device->max_groups[d] == 0 || device->max_group_size == 0)
      return gpu_fail(error, GPU_DRIVER_ERROR, "the driver gives no limits for a launch");
  }
  for (int d = 0; gpu_twin_driver_of(device)->has_images && d < 3; d++) {
    device->max_image[0][d] =
        d < 2 ? (size_t)gpu_twin_attribute(device, numbers->max_width_2d + d) : 1;
    device->max_image[1][d] = (size_t)gpu_twin_attribute(device, numbers->max_width_3d + d);
  }
  gpu_device_set_pci(device, (unsigned)gpu_twin_attribute(device, numbers->pci_domain),
                     (unsigned)gpu_twin_attribute(device, numbers->pci_bus),
                     (unsigned)gpu_twin_attribute(device, numbers->pci_slot));
  return true;
}

bool gpu_twin_list(const gpu_backend *backend, const gpu_twin_driver *driver,
                   const gpu_twin_attributes *attributes,
                   bool (*finish)(gpu_device *device, gpu_error *error), gpu_listing *listing,
                   gpu_error *error) {
  int count = 0;
  if (!gpu_twin_check(driver, driver->init(0), "starting the driver", error) ||
      !gpu_twin_check(driver, driver->device_count(&count), "counting devices", error))
    return false;
  gpu_error_set(error, GPU_NO_DEVICE, "the driver lists no device");
  for (int ordinal = 0; ordinal < count && ordinal < GPU_MAX_DEVICES; ordinal++) {
    gpu_device *device =
        gpu_device_create(backend, listing, ordinal, sizeof(gpu_twin_device), error);
    if (!device) return false;
    ((gpu_twin_device *)device->native)->driver = driver;
    if (describe(device, attributes, error) && finish(device, error)) {
      listing->count++;
    } else {
      gpu_listing_skip(listing, device->id, error);
      free(device);
    }
  }
  return listing->count > 0;
}

gpu_device *gpu_twin_adopt(const gpu_listing *listing, int ordinal, gpu_error *error) {
  for (int i = 0; i < listing->count; i++) {
    const gpu_device *listed = listing->devices[i];
    if (listed->ordinal == ordinal) return gpu_device_adopt(listed, sizeof(gpu_twin_device), error);
  }
  gpu_error_set(error, GPU_NO_DEVICE, "the driver has no device %d; gpu.doctor() lists them all",
                ordinal);
  return NULL;
}
