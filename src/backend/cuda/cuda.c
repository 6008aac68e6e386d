#include "backend/cuda/cuda.h"

#include "backend/cuda/api.h"
#include "backend/cuda/cublas.h"
#include "backend/cuda/cufft.h"
#include "backend/cuda/cusolver.h"
#include "backend/cuda/nvrtc.h"
#include "backend/runtime.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define LIBRARY "nvcuda.dll"
#else
#define LIBRARY "libcuda.so.1"
#endif

/* NVIDIA's file is named for its driver's branch, as libcuda.so.580.95.05 is. */
static bool is_genuine(const char *path) {
  const char *name = path + gpu_folder_length(path);
  return strncmp(name, "libcuda.so.", 11) == 0 && strtol(name + 11, NULL, 10) >= 100;
}

static const gpu_runtime runtime = {
    .vendor = "NVIDIA",
    .pci_vendor = 0x10de,
    .names = (const char *const[]){LIBRARY, NULL},
    .signs = (const char *const[]){"/dev/nvidia*", "/proc/driver/nvidia", "/dev/nvmap", NULL},
    .is_genuine = is_genuine};

#define CONSTANT(name, value) name = (value),
#define ATTRIBUTE(name, value) ATTRIBUTE_##name = (value),
enum { GPU_CUDA_CONSTANTS(CONSTANT) GPU_CUDA_ATTRIBUTES(ATTRIBUTE) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(GPU_CALL * name) parameters;
typedef struct {
  GPU_CUDA_FUNCTIONS(POINTER)
} cuda_functions;

static cuda_functions cuda;
static int version; /* 13000 for 13.0 */

static int enter(const gpu_twin_device *device, int *saved) {
  void *current = NULL;
  int code = cuda.cuCtxGetCurrent(&current);
  if (code != 0 || current == device->context) return code;
  /* To the CUDA runtime, no context already means the first device's primary one. */
  if (!current && device->is_primary && device->handle == 0)
    return cuda.cuCtxSetCurrent(device->context);
  code = cuda.cuCtxPushCurrent_v2(device->context);
  if (code == 0) *saved = 0;
  return code;
}

static void leave(int saved) {
  (void)saved;
  void *popped = NULL;
  cuda.cuCtxPopCurrent_v2(&popped);
}

static void explain(int code, const char **name, const char **meaning) {
  cuda.cuGetErrorName(code, name);
  cuda.cuGetErrorString(code, meaning);
}

/* The errors that cuda.h says leave the context unusable. */
static bool is_fault(int code) {
  return code == TWIN_ILLEGAL_ADDRESS || code == TWIN_LAUNCH_TIMEOUT || code == TWIN_ASSERT ||
         code == TWIN_ECC_UNCORRECTABLE ||
         (code >= CUDA_ERROR_HARDWARE_STACK_ERROR && code <= TWIN_LAUNCH_FAILED);
}

static int allow_shared(void *function, int bytes) {
  return cuda.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

static void reach(const gpu_twin_device *to, const gpu_twin_device *from) {
  (void)to;
  cuda.cuCtxEnablePeerAccess(from->context, 0);
}

static int copy_peer(const gpu_twin_device *to, uintptr_t target, const gpu_twin_device *from,
                     uintptr_t source, size_t bytes, void *stream) {
  return cuda.cuMemcpyPeerAsync(target, to->context, source, from->context, bytes, stream);
}

static int copy_array(void *array, const gpu_image_format *format, uintptr_t memory, bool inward,
                      void *stream) {
  size_t row = gpu_image_row_bytes(format);
  gpu_cuda_side image = {.MemoryType = CU_MEMORYTYPE_ARRAY, .Array = array};
  gpu_cuda_side dense = {.MemoryType = CU_MEMORYTYPE_DEVICE,
                         .Device = memory,
                         .Pitch = row,
                         .Height = format->size[1]};
  gpu_cuda_copy copy = {inward ? dense : image, inward ? image : dense, row, format->size[1],
                        format->size[2]};
  return cuda.cuMemcpy3DAsync_v2(&copy, stream);
}

static int architecture(const gpu_device *device) {
  return gpu_twin_attribute(device, ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         gpu_twin_attribute(device, ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static const gpu_twin_compiler *compiler(const gpu_device *device, gpu_error *error) {
  return gpu_nvrtc_find(architecture(device), version / 1000, error);
}

static const gpu_twin_blas *blas(gpu_error *error) {
  return gpu_cublas_find((gpu_blas_driver){.major = version / 1000}, error);
}

static int add_node(const gpu_twin_driver *loaded, void **node, void *graph, void *const *after,
                    size_t count, const gpu_twin_grid *grid) {
  gpu_cuda_node kernel = {grid->function,
                          grid->groups[0],
                          grid->groups[1],
                          grid->groups[2],
                          grid->group[0],
                          grid->group[1],
                          grid->group[2],
                          grid->shared,
                          grid->values,
                          NULL,
                          NULL,
                          NULL};
  return loaded->graph_add_kernel(node, graph, after, count, &kernel);
}

static gpu_twin_driver driver = {.enter = enter,
                                 .add_node = add_node,
                                 .reach = reach,
                                 .copy_peer = copy_peer,
                                 .copy_array = copy_array,
                                 .leave = leave,
                                 .explain = explain,
                                 .is_fault = is_fault,
                                 .allow_shared = allow_shared,
                                 .compiler = compiler,
                                 .blas = blas};

static bool finish(gpu_device *device, gpu_error *error) {
  (void)error;
  gpu_twin_device *twin = device->native;
  unsigned char uuid[16] = {0};
  cuda.cuDeviceGetUuid(uuid, twin->handle);
  gpu_device_set_uuid(device, uuid);
  snprintf(device->vendor, sizeof device->vendor, "NVIDIA");
  device->groups_progress = true;
  snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", version / 1000,
           version % 1000 / 10);
  snprintf(device->architecture, sizeof device->architecture, "sm_%d", architecture(device));
  snprintf(twin->target, sizeof twin->target, "--gpu-architecture=%s", device->architecture);
  if (device->shared_memory == 0)
    device->shared_memory =
        (uint64_t)gpu_twin_attribute(device, ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return true;
}

static bool load(gpu_listing *listing, gpu_error *error) {
#define OWN_SYMBOL(name, parameters) {#name, offsetof(cuda_functions, name)},
#define TWIN_SYMBOL(name, cuda, hip, parameters) {#cuda, offsetof(gpu_twin_driver, name)},
#define LAUNCH_SYMBOL(name, parameters) {#name, offsetof(gpu_twin_driver, launch_grid)},
  static const gpu_symbol own[] = {GPU_CUDA_FUNCTIONS(OWN_SYMBOL)};
  static const gpu_symbol shared[] = {GPU_TWIN_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol graphs[] = {GPU_TWIN_GRAPH_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol captures[] = {GPU_TWIN_CAPTURE_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol images[] = {GPU_TWIN_IMAGE_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol surfaces[] = {GPU_TWIN_SURFACE_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol gl[] = {GPU_TWIN_GL_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol launch[] = {GPU_CUDA_LAUNCH_FUNCTION(LAUNCH_SYMBOL)};
  static const gpu_twin_attributes attributes = {.integrated = ATTRIBUTE_INTEGRATED,
                                                 .compute_units = ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                                 .max_group_size = ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                                 .subgroup_size = ATTRIBUTE_WARP_SIZE,
                                                 .shared_memory =
                                                     ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                                 .max_group_x = ATTRIBUTE_MAX_BLOCK_DIM_X,
                                                 .max_groups_x = ATTRIBUTE_MAX_GRID_DIM_X,
                                                 .pci_domain = ATTRIBUTE_PCI_DOMAIN_ID,
                                                 .pci_bus = ATTRIBUTE_PCI_BUS_ID,
                                                 .pci_slot = ATTRIBUTE_PCI_DEVICE_ID,
                                                 .max_width_2d = ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                                                 .max_width_3d = ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH};

  void *library = gpu_runtime_open(&runtime, listing, error);
  if (!library) return false;
  gpu_os_library_path(gpu_os_library_symbol(library, "cuInit"), listing->library);
  if (!gpu_symbols_load(library, own, GPU_COUNT(own), &cuda, error) ||
      !gpu_symbols_load(library, shared, GPU_COUNT(shared), &driver, error))
    return false;
  driver.has_graphs = gpu_symbols_load(library, graphs, GPU_COUNT(graphs), &driver, error);
  driver.captures = gpu_symbols_load(library, captures, GPU_COUNT(captures), &driver, error);
  driver.has_images = gpu_symbols_load(library, images, GPU_COUNT(images), &driver, error);
  driver.has_surfaces = gpu_symbols_load(library, surfaces, GPU_COUNT(surfaces), &driver, error);
  driver.has_gl = gpu_symbols_load(library, gl, GPU_COUNT(gl), &driver, error);
  gpu_symbols_load(library, launch, GPU_COUNT(launch), &driver, error);
  if (cuda.cuDriverGetVersion(&version) == 0)
    snprintf(listing->version, sizeof listing->version, "%d.%d", version / 1000,
             version % 1000 / 10);
  driver.major = version / 1000;
  return gpu_twin_list(&gpu_cuda, &driver, &attributes, finish, listing, error);
}

static void properties(const gpu_device *device, gpu_properties *sink) {
#define PROPERTY(name, value) {#name, value},
  static const gpu_twin_property all[] = {GPU_CUDA_ATTRIBUTES(PROPERTY)};
  gpu_twin_properties(device, all, GPU_COUNT(all), sink);
}

static bool open_device(gpu_device *device, gpu_error *error) {
  gpu_twin_device *twin = device->native;
  twin->is_primary = true;
  return gpu_twin_check(&driver, cuda.cuDevicePrimaryCtxRetain(&twin->context, twin->handle),
                        "making a context", error);
}

static gpu_device *adopt(const gpu_listing *listing, const gpu_native *native, gpu_error *error) {
  int ordinal = native->ordinal;
  if (native->context) {
    int code = cuda.cuCtxPushCurrent_v2(native->context);
    if (code == 0) {
      code = cuda.cuCtxGetDevice(&ordinal);
      leave(0);
    }
    if (!gpu_twin_check(&driver, code, "asking about the host's context", error)) return NULL;
  }
  gpu_device *device = gpu_twin_adopt(listing, ordinal, error);
  if (!device) return NULL;
  gpu_twin_device *twin = device->native;
  twin->context = native->context;
  twin->is_primary = false;
  if (native->context || open_device(device, error)) return device;
  free(device);
  return NULL;
}

const gpu_backend gpu_cuda = {.adopt = adopt,
                              .name = "cuda",
                              .runtime = &runtime,
                              .load = load,
                              .properties = properties,
                              .open = open_device,
                              .nccl_name = "NCCL",
                              .nccl_files = (const char *const[]){"libnccl.so.2", NULL},
                              .blas_name = "cuBLAS",
                              .transforms = &gpu_cufft,
                              .solvers = &gpu_cusolver,
                              GPU_TWIN_SLOTS(.gl_textures = true)};
