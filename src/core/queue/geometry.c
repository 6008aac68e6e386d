#include "core/queue/geometry.h"

#include <string.h>

#define USUAL_GROUP 256
#define ROW 32 /* neighbours along x that read memory together */

static void choose_row(const gpu_device *device, gpu_launch *launch, size_t items) {
  launch->group[0] = gpu_smaller(launch->size[0], gpu_smaller(items, device->max_group[0]));
  launch->group[1] = launch->group[2] = 1;
}

static void choose(const gpu_device *device, gpu_launch *launch, size_t row, size_t items) {
  const size_t *size = launch->size, *most = device->max_group;
  size_t *group = launch->group;
  choose_row(device, launch, items);
  if (launch->dimensions == 1) return;
  size_t x = gpu_smaller(group[0], row);
  /* NOLINTBEGIN(clang-analyzer-core.DivideZero): no size or limit is 0 */
  group[1] = gpu_smaller(gpu_smaller(size[1], most[1]), items / x);
  group[2] = gpu_smaller(gpu_smaller(size[2], most[2]), items / (x * group[1]));
  size_t room = items / (group[1] * group[2]);
  /* NOLINTEND(clang-analyzer-core.DivideZero) */
  if (room < group[0]) group[0] = room > ROW ? room / ROW * ROW : room;
}

static bool divides(const gpu_launch *launch) {
  for (int d = 0; d < launch->dimensions; d++)
    if (launch->size[d] % launch->group[d] != 0) return false;
  return true;
}

static bool fits_grid(const gpu_device *device, const gpu_launch *launch) {
  for (int d = 0; d < launch->dimensions; d++)
    if (launch->size[d] > device->max_groups[d] &&
        (launch->size[d] - 1) / launch->group[d] >= device->max_groups[d])
      return false;
  return true;
}

static void choose_group(const gpu_kernel *kernel, gpu_launch *launch) {
  const gpu_device *device = kernel->module->context->device;
  size_t most = kernel->function.max_group_size;
  if (!kernel->translated && !kernel->whole_groups) {
    memset(launch->group, 0, sizeof launch->group);
    return;
  }
  choose(device, launch, ROW, gpu_smaller(most, USUAL_GROUP));
  if (kernel->whole_groups && !fits_grid(device, launch)) choose(device, launch, 1, most);
  if (kernel->translated && kernel->grouped)
    for (int d = 0; d < launch->dimensions; d++)
      while (launch->size[d] % launch->group[d] != 0) launch->group[d]--;
}

static bool check_group(const gpu_kernel *kernel, const gpu_launch *launch, gpu_error *error) {
  const gpu_device *device = kernel->module->context->device;
  const size_t *group = launch->group;
  if (kernel->group[0] && memcmp(group, kernel->group, sizeof kernel->group) != 0)
    return gpu_fail(error, GPU_NOT_ALLOWED, "the source declares the group {%zu, %zu, %zu}",
                    kernel->group[0], kernel->group[1], kernel->group[2]);
  for (int d = 0; d < 3; d++)
    if (group[d] > device->max_group[d])
      return gpu_fail(error, GPU_NOT_ALLOWED,
                      "dimension %d of a group is at most %zu on %s, got %zu", d + 1,
                      device->max_group[d], device->id, group[d]);
  if (group[0] * group[1] * group[2] > kernel->function.max_group_size)
    return gpu_fail(error, GPU_NOT_ALLOWED,
                    "a group of this kernel has at most %zu items on %s, got %zu",
                    kernel->function.max_group_size, device->id, group[0] * group[1] * group[2]);
  return true;
}

static bool check_shared(const gpu_kernel *kernel, const gpu_launch *launch, gpu_error *error) {
  const gpu_device *device = kernel->module->context->device;
  if (launch->shared && !kernel->whole_groups)
    return gpu_fail(error, GPU_NOT_ALLOWED,
                    "'shared' is for CUDA C++; OpenCL C takes a count for each local parameter");
  uint64_t bytes = launch->shared;
  for (int i = 0; i < launch->count; i++)
    if (launch->arguments[i].kind == GPU_ARGUMENT_LOCAL)
      bytes = (bytes + GPU_LOCAL_ALIGNMENT - 1) / GPU_LOCAL_ALIGNMENT * GPU_LOCAL_ALIGNMENT +
              launch->arguments[i].size;
  bytes += kernel->function.static_shared;
  if (bytes <= device->shared_memory) return true;
  return gpu_fail(error, GPU_NOT_ALLOWED, "a group has %llu bytes of shared memory on %s, not %llu",
                  (unsigned long long)device->shared_memory, device->id, (unsigned long long)bytes);
}

static GPU_RARE bool shape_any(const gpu_kernel *kernel, gpu_launch *launch, gpu_error *error) {
  const gpu_device *device = kernel->module->context->device;
  if ((kernel->cooperative || launch->shared) && !check_shared(kernel, launch, error)) return false;
  if (!launch->group[0] && kernel->group[0]) {
    memcpy(launch->group, kernel->group, sizeof kernel->group);
    launch->dimensions = kernel->group[2] > 1                             ? 3
                         : kernel->group[1] > 1 && launch->dimensions < 2 ? 2
                                                                          : launch->dimensions;
  }

  if (!launch->group[0]) {
    if (kernel->cooperative || launch->shared)
      return gpu_fail(error, GPU_NOT_ALLOWED,
                      "a kernel with shared memory or barriers needs a group, as in {%zu, group = "
                      "{64}}",
                      launch->size[0]);
    choose_group(kernel, launch);
  } else if (!check_group(kernel, launch, error)) {
    return false;
  } else if (!kernel->whole_groups && !divides(launch)) {
    if (kernel->cooperative || kernel->grouped || kernel->group[0])
      return gpu_fail(error, GPU_NOT_ALLOWED,
                      "the group {%zu, %zu, %zu} must divide the size {%zu, %zu, %zu}",
                      launch->group[0], launch->group[1], launch->group[2], launch->size[0],
                      launch->size[1], launch->size[2]);
    if (!kernel->translated) choose_group(kernel, launch); /* the kernel cannot tell */
  }
  if (kernel->whole_groups && !fits_grid(device, launch))
    return gpu_fail(error, GPU_NOT_ALLOWED, "a grid has at most {%zu, %zu, %zu} groups on %s",
                    device->max_groups[0], device->max_groups[1], device->max_groups[2],
                    device->id);
  return true;
}

bool gpu_launch_shape(const gpu_kernel *kernel, gpu_launch *launch, gpu_error *error) {
  const gpu_device *device = kernel->module->context->device;
  launch->translated = kernel->translated;
  /* Most launches are a row of items that care nothing for their group, and fit any grid. */
  if (launch->dimensions > 1 || launch->group[0] || launch->shared || kernel->cooperative ||
      kernel->group[0] ||
      (kernel->whole_groups ? launch->size[0] > device->max_groups[0] : kernel->grouped))
    return shape_any(kernel, launch, error);
  if (kernel->translated || kernel->whole_groups)
    choose_row(device, launch, gpu_smaller(kernel->function.max_group_size, USUAL_GROUP));
  return true;
}
