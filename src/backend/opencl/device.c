/* Listing a platform's devices, and what they say about themselves. */
#include "backend/opencl/device.h"

#include "backend/opencl/check.h"

#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE 16384 /* holds the longest lists of extensions */

typedef int32_t(GPU_CALL *query)(void *, uint32_t, size_t, void *, size_t *);

/* Drivers pad some names with spaces. */
static bool ask_text(query ask, void *object, uint32_t name, char *text, size_t size) {
  char answer[TEXT_SIZE] = "";
  bool answered = ask(object, name, sizeof answer - 1, answer, NULL) == 0;
  size_t length = answered ? strlen(answer) : 0;
  while (length > 0 && answer[length - 1] == ' ') length--;
  answer[length] = '\0';
  text[0] = '\0';
  gpu_append(text, size, "%s", answer + strspn(answer, " "));
  return answered;
}

/* An answer of 4 or 8 bytes. */
static bool ask_integer(query ask, void *object, uint32_t name, uint64_t *value) {
  union {
    uint32_t narrow;
    uint64_t wide;
  } answer = {.wide = 0};
  size_t size = 0;
  bool answered = ask(object, name, sizeof answer, &answer, &size) == 0;
  *value = !answered ? 0 : size == sizeof answer.narrow ? answer.narrow : answer.wide;
  return answered;
}

static uint64_t integer(const gpu_opencl_device *own, uint32_t name) {
  uint64_t value;
  ask_integer(own->cl.clGetDeviceInfo, own->id, name, &value);
  return value;
}

static void text(const gpu_opencl_device *own, uint32_t name, char *value, size_t size) {
  ask_text(own->cl.clGetDeviceInfo, own->id, name, value, size);
}

static bool bytes(const gpu_opencl_device *own, uint32_t name, void *value, size_t size) {
  return own->cl.clGetDeviceInfo(own->id, name, size, value, NULL) == 0;
}

static void name_vendor(gpu_device *device) {
  static const struct {
    uint64_t id;
    const char *name;
  } known[] = {{0x10de, "NVIDIA"}, {0x1002, "AMD"}, {0x1022, "AMD"}, {0x8086, "Intel"}};
  text(device->native, CL_DEVICE_VENDOR, device->vendor, sizeof device->vendor);
  for (size_t i = 0; i < GPU_COUNT(known); i++)
    if (integer(device->native, CL_DEVICE_VENDOR_ID) == known[i].id)
      snprintf(device->vendor, sizeof device->vendor, "%s", known[i].name);
}

#define AND_HAS(result, name, position, parameters) &&own->cl.name

static void read_image_sizes(gpu_device *device) {
  const gpu_opencl_device *own = device->native;
  if (!(integer(own, CL_DEVICE_IMAGE_SUPPORT) GPU_OPENCL_IMAGE_FUNCTIONS(AND_HAS))) return;
  for (uint32_t d = 0; d < 3; d++) {
    device->max_image[0][d] = d < 2 ? (size_t)integer(own, CL_DEVICE_IMAGE2D_MAX_WIDTH + d) : 1;
    device->max_image[1][d] = (size_t)integer(own, CL_DEVICE_IMAGE3D_MAX_WIDTH + d);
  }
}

static void read_extensions(gpu_device *device) {
  gpu_opencl_device *own = device->native;
  char extensions[TEXT_SIZE];
  text(own, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
  own->has_gl = strstr(extensions, "cl_khr_gl_sharing") GPU_OPENCL_GL_FUNCTIONS(AND_HAS);
  device->f64 = strstr(extensions, "cl_khr_fp64") != NULL;
  device->atomics64 = strstr(extensions, "cl_khr_int64_base_atomics") != NULL;
  if (strstr(extensions, "cl_nv_device_attribute_query")) {
    snprintf(device->architecture, sizeof device->architecture, "sm_%d%d",
             (int)integer(own, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
             (int)integer(own, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    device->subgroup_size = (size_t)integer(own, CL_DEVICE_WARP_SIZE_NV);
  }
  if (strstr(extensions, "cl_amd_device_attribute_query") && device->type == GPU_TYPE_GPU) {
    /* AMD's name for a device is its architecture; the card's own name is the board's. */
    char board[sizeof device->name];
    gpu_append(device->architecture, sizeof device->architecture, "%s", device->name);
    text(own, CL_DEVICE_BOARD_NAME_AMD, board, sizeof board);
    if (board[0]) memcpy(device->name, board, sizeof board);
    device->subgroup_size = (size_t)integer(own, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    unsigned char topology[24]; /* cl_device_topology_amd ends with bus, device, function */
    if (bytes(own, CL_DEVICE_TOPOLOGY_AMD, topology, sizeof topology))
      gpu_device_set_pci(device, 0, topology[21], topology[22]);
  }
  unsigned char uuid[16];
  if (strstr(extensions, "cl_khr_device_uuid") && bytes(own, CL_DEVICE_UUID_KHR, uuid, sizeof uuid))
    gpu_device_set_uuid(device, uuid);
  uint32_t pci[4]; /* domain, bus, device, function */
  if (strstr(extensions, "cl_khr_pci_bus_info") &&
      bytes(own, CL_DEVICE_PCI_BUS_INFO_KHR, pci, sizeof pci))
    gpu_device_set_pci(device, pci[0], pci[1], pci[2]);
}

static void note_habits(gpu_device *device, const char *platform) {
  gpu_opencl_device *own = device->native;
  own->has_timer = integer(own, CL_DEVICE_PROFILING_TIMER_RESOLUTION) != 0;
  own->garbles_halves = strstr(platform, "Portable Computing Language") != NULL;
  if (strstr(device->driver, "rusticl 22.")) {
    own->understated_group = 32;
    own->skips_flushed = true;
  }
  /* Mesa's drivers for the vendors' cards do not have the habits of the vendors' own. */
  if (strcmp(platform, "rusticl") == 0 || strcmp(platform, "Clover") == 0) return;
  if (strcmp(device->vendor, "NVIDIA") == 0 || strstr(platform, "NVIDIA"))
    own->understated_group = 256;
  own->narrow_range = (strcmp(device->vendor, "AMD") == 0 && device->type == GPU_TYPE_GPU) ||
                      strstr(platform, "AMD Accelerated");
}

/* The name of a function that the table lacks, or NULL. */
static const char *missing_function(const gpu_opencl_functions *cl) {
#define CHECK(result, name, position, parameters)                                                  \
  if (!cl->name) return #name;
  GPU_OPENCL_FUNCTIONS(CHECK)
  return NULL;
}

static bool describe(gpu_device *device, const char *platform, gpu_error *error) {
  const gpu_opencl_device *own = device->native;
  if (!own->id || !own->cl.clGetDeviceInfo)
    return gpu_fail(error, GPU_DRIVER_ERROR, "it counts a device that it does not give");
  char version[128];
  text(own, CL_DEVICE_NAME, device->name, sizeof device->name);
  text(own, CL_DEVICE_VERSION, version, sizeof version);
  if (strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0)
    return gpu_fail(error, GPU_NO_DEVICE, "%s has %s, and 1.2 is needed", device->name, version);
  const char *missing = missing_function(&own->cl);
  if (missing) return gpu_fail(error, GPU_DRIVER_ERROR, "the driver has no %s", missing);
  text(own, CL_DRIVER_VERSION, version, sizeof version);
  gpu_append(device->driver, sizeof device->driver, "%s %s", platform, version);
  name_vendor(device);

  /* A simulator claims every type. */
  uint64_t type = integer(own, CL_DEVICE_TYPE);
  device->type = type & CL_DEVICE_TYPE_CPU   ? GPU_TYPE_CPU
                 : type & CL_DEVICE_TYPE_GPU ? GPU_TYPE_GPU
                                             : GPU_TYPE_ACCELERATOR;
  device->last_resort = (type & CL_DEVICE_TYPE_CPU && type & CL_DEVICE_TYPE_GPU) ||
                        strcmp(platform, "OpenCLOn12") == 0;
  device->short_loops = strncmp(device->name, "llvmpipe", strlen("llvmpipe")) == 0;
  device->groups_progress = strcmp(platform, "NVIDIA CUDA") == 0;
  device->integrated = device->type == GPU_TYPE_GPU && integer(own, CL_DEVICE_HOST_UNIFIED_MEMORY);
  device->memory = integer(own, CL_DEVICE_GLOBAL_MEM_SIZE);
  device->max_allocation = integer(own, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device->shared_memory = integer(own, CL_DEVICE_LOCAL_MEM_SIZE);
  device->compute_units = (size_t)integer(own, CL_DEVICE_MAX_COMPUTE_UNITS);
  device->max_group_size = (size_t)integer(own, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  device->slice_alignment = (size_t)integer(own, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  size_t sizes[16] = {0};
  bytes(own, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes, sizeof sizes);
  memcpy(device->max_group, sizes, sizeof device->max_group);
  read_extensions(device);
  read_image_sizes(device);
  note_habits(device, platform);
  if (device->subgroup_size == 0)
    device->subgroup_size = (size_t)integer(own, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  if (device->subgroup_size == 0) device->subgroup_size = 1;

  if (!integer(own, CL_DEVICE_AVAILABLE))
    return gpu_fail(error, GPU_NO_DEVICE, "%s is not available", device->name);
  if (!device->name[0] || !device->max_allocation || device->max_allocation > INT64_MAX ||
      device->memory > INT64_MAX || !device->max_group_size || !device->slice_alignment ||
      !sizes[0] || !sizes[1] || !sizes[2])
    return gpu_fail(error, GPU_DRIVER_ERROR, "a device has no name, or impossible limits");
  return true;
}

bool gpu_opencl_list_platform(const gpu_backend *backend, const gpu_opencl_functions *cl,
                              void *platform, gpu_listing *listing, gpu_error *error) {
  char name[128], version[sizeof listing->version];
  ask_text(cl->clGetPlatformInfo, platform, CL_PLATFORM_NAME, name, sizeof name);
  ask_text(cl->clGetPlatformInfo, platform, CL_PLATFORM_VERSION, version, sizeof version);
  const char *label = name[0] ? name : "a platform with no name";
  if (strncmp(version, "OpenCL ", 7) == 0 && strncmp(version + 7, listing->version, 3) > 0)
    snprintf(listing->version, sizeof listing->version, "%.3s", version + 7);

  void *ids[GPU_MAX_DEVICES] = {0};
  uint32_t count = 0;
  int32_t code = cl->clGetDeviceIDs(platform, GPU_OPENCL_ALL_DEVICES, GPU_COUNT(ids), ids, &count);
  if (code == 0 && count == 0) code = CL_DEVICE_NOT_FOUND;
  if (!gpu_opencl_check(code, "clGetDeviceIDs", error)) {
    gpu_listing_skip(listing, label, error);
    return true;
  }
  for (uint32_t i = 0; i < count && listing->count < GPU_MAX_DEVICES && i < GPU_COUNT(ids); i++) {
    gpu_device *device =
        gpu_device_create(backend, listing, listing->count, sizeof(gpu_opencl_device), error);
    if (!device) return false;
    *(gpu_opencl_device *)device->native =
        (gpu_opencl_device){.cl = *cl, .platform = platform, .id = ids[i]};
    if (describe(device, name, error)) {
      listing->count++;
    } else {
      gpu_listing_skip(listing, label, error);
      listing->nonsense |= error->kind == GPU_DRIVER_ERROR;
      free(device);
      if (!ids[i]) break;
    }
  }
  return true;
}

bool gpu_opencl_find_compiler(const gpu_device *device, gpu_compiler *compiler, gpu_error *error) {
  const gpu_opencl_device *own = device->native;
  if (!integer(own, CL_DEVICE_COMPILER_AVAILABLE))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "the driver (%s) has no compiler", device->driver);
  /* The platform's version is where PoCL and Mesa name their LLVM. */
  ask_text(own->cl.clGetPlatformInfo, own->platform, CL_PLATFORM_VERSION, compiler->name,
           sizeof compiler->name);
  compiler->path[0] = compiler->headers[0] = '\0';
  return true;
}

typedef struct {
  const char *name;
  uint32_t number;
  enum { TEXT, INTEGER, BOOLEAN, SIZES } form;
} property;

static void report(query ask, void *object, const property *wanted, gpu_properties *sink) {
  char answer[TEXT_SIZE];
  const char *name =
      wanted->name + strlen(strncmp(wanted->name, "CL_DEVICE_", 10) ? "CL_" : "CL_DEVICE_");
  uint64_t value;
  size_t sizes[16], size = 0;
  if (wanted->form == TEXT) {
    if (ask_text(ask, object, wanted->number, answer, sizeof answer))
      sink->text(sink, name, answer);
  } else if (wanted->form == SIZES) {
    if (ask(object, wanted->number, sizeof sizes, sizes, &size) == 0 && size <= sizeof sizes)
      sink->list(sink, name, sizes, (int)(size / sizeof sizes[0]));
  } else if (ask_integer(ask, object, wanted->number, &value)) {
    if (wanted->form == BOOLEAN)
      sink->boolean(sink, name, value != 0);
    else
      sink->integer(sink, name, (int64_t)value);
  }
}

void gpu_opencl_properties(const gpu_device *device, gpu_properties *sink) {
#define PROPERTY(name, value, form) {#name, value, form},
  static const property of_platform[] = {GPU_OPENCL_PLATFORM_ATTRIBUTES(PROPERTY)};
  static const property of_device[] = {GPU_OPENCL_DEVICE_ATTRIBUTES(PROPERTY)};
  const gpu_opencl_device *own = device->native;
  for (size_t i = 0; i < GPU_COUNT(of_platform); i++)
    report(own->cl.clGetPlatformInfo, own->platform, &of_platform[i], sink);
  for (size_t i = 0; i < GPU_COUNT(of_device); i++)
    report(own->cl.clGetDeviceInfo, own->id, &of_device[i], sink);
}
