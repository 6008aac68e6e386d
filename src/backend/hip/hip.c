#include "backend/hip/hip.h"

#include "backend/hip/api.h"
#include "backend/hip/hipblas.h"
#include "backend/hip/sdk.h"
#include "backend/runtime.h"
#include "backend/twin/twin.h"
#include "os/elf.h"
#include "os/machine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define NEWEST_MAJOR 7
static const char *const runtimes[] = {"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll", NULL};
#else
static const char *const runtimes[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                       "/opt/rocm/lib/libamdhip64.so", NULL};
#endif

/* AMD's runtime for Linux is built on ROCr, which reaches cards through /dev/kfd. */
static bool is_genuine(const char *path) {
  gpu_elf_library library;
  return gpu_elf_read(path, &library) && strstr(library.needed, "libhsa-runtime64.so");
}

static const gpu_runtime installed = {.vendor = "AMD",
                                      .pci_vendor = 0x1002,
                                      .names = runtimes,
                                      .signs = (const char *const[]){"/dev/kfd", NULL},
                                      .is_genuine = is_genuine};

#define ATTRIBUTE(name, value) ATTRIBUTE_##name = (value),
#define CONSTANT(name, value) name = (value),
enum { GPU_HIP_CONSTANTS(CONSTANT) GPU_HIP_ATTRIBUTES(ATTRIBUTE) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(result, name, parameters) result(*name) parameters;
typedef struct {
  GPU_HIP_FUNCTIONS(POINTER)
  GPU_HIP_ARRAY_FUNCTIONS(POINTER)
  GPU_HIP_GL_FUNCTIONS(POINTER)
} hip_functions;

static hip_functions hip;
static void *runtime;
static int major, minor;

static int enter(const gpu_twin_device *device, int *saved) {
  int current = 0, code = hip.hipGetDevice(&current);
  if (code != 0 || current == device->handle) return code;
  code = hip.hipSetDevice(device->handle);
  if (code == 0) *saved = current;
  return code;
}

static void leave(int saved) {
  hip.hipSetDevice(saved);
}

static void explain(int code, const char **name, const char **meaning) {
  *name = hip.hipGetErrorName(code);
  *meaning = hip.hipGetErrorString(code);
  if (*name && *meaning && strcmp(*name, *meaning) == 0) *meaning = NULL;
}

static bool is_fault(int code) {
  return code == TWIN_ILLEGAL_ADDRESS || code == TWIN_LAUNCH_TIMEOUT || code == TWIN_ASSERT ||
         code == TWIN_ECC_UNCORRECTABLE || code == TWIN_LAUNCH_FAILED;
}

/* A second try would fail, and leave that for the host's hipGetLastError. */
static void reach(const gpu_twin_device *to, const gpu_twin_device *from) {
  static gpu_os_flag tried[GPU_MAX_DEVICES][GPU_MAX_DEVICES];
  if (gpu_os_flag_get(&tried[to->handle][from->handle])) return;
  gpu_os_flag_set(&tried[to->handle][from->handle], true);
  hip.hipDeviceEnablePeerAccess(from->handle, 0);
}

static int copy_peer(const gpu_twin_device *to, uintptr_t target, const gpu_twin_device *from,
                     uintptr_t source, size_t bytes, void *stream) {
  return hip.hipMemcpyPeerAsync(target, to->handle, source, from->handle, bytes, stream);
}

static int copy_array(void *array, const gpu_image_format *format, uintptr_t memory, bool inward,
                      void *stream) {
  size_t row = gpu_image_row_bytes(format), height = format->size[1];
  int kind = hipMemcpyDeviceToDevice;
  if (format->dimensions == 2)
    return inward
               ? hip.hipMemcpy2DToArrayAsync(array, 0, 0, memory, row, row, height, kind, stream)
               : hip.hipMemcpy2DFromArrayAsync(memory, row, array, 0, 0, row, height, kind, stream);
  gpu_hip_side image = {.Array = array}, dense = {.Ptr = {memory, row, format->size[0], height}};
  gpu_hip_copy copy = {inward ? dense : image,
                       inward ? image : dense,
                       {format->size[0], height, format->size[2]},
                       kind};
  return hip.hipMemcpy3DAsync(&copy, stream);
}

/* Asking for the devices is also what connects the runtime to OpenGL. It does so once, through GLX
 * or WGL, so it is not asked about a context of another kind. */
static bool meet_gl(const gpu_device *device, const gpu_gl_handles *gl, gpu_error *error) {
  if (gl->system == GPU_EGL)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "HIP shares with contexts of GLX and WGL, and this one is EGL's");
  int devices[GPU_MAX_DEVICES];
  unsigned count = 0;
  if (hip.hipGLGetDevices(&count, devices, GPU_MAX_DEVICES, hipGLDeviceListAll) != 0) count = 0;
  for (unsigned i = 0; i < count && i < GPU_MAX_DEVICES; i++)
    if (devices[i] == ((const gpu_twin_device *)device->native)->handle) return true;
  return gpu_fail(error, GPU_NOT_SUPPORTED,
                  "another card draws: HIP does not find %s behind this context", device->id);
}

static const gpu_twin_blas *blas(gpu_error *error) {
  return gpu_hipblas_find((gpu_blas_driver){runtime, major}, error);
}

/* Early runtimes hold hiprtc themselves; later it is a library of the same major version. */
static void *open_hiprtc(gpu_error *error) {
  if (gpu_os_library_symbol(runtime, "hiprtcCompileProgram")) return runtime;
  char path[GPU_PATH_SIZE];
#ifdef _WIN32
  if (gpu_hip_sdk_compiler(major, minor, path)) return gpu_os_library_open(path, error);
  gpu_error_set(error, GPU_NO_DEVICE,
                "no hiprtc%02d*.dll is below HIP_PATH, on PATH or in AMD's usual folder", major);
  error->code = ENOENT;
  return NULL;
#else
  char name[64];
  snprintf(name, sizeof name, "libhiprtc.so.%d", major);
  gpu_hip_beside_runtime(runtime, name, path);
  return gpu_os_library_open_any((const char *[]){path, name, NULL}, error);
#endif
}

static bool load_hiprtc(gpu_twin_compiler *hiprtc, gpu_error *error) {
#define RTC_SYMBOL(name, cuda, hip, parameters) {#hip, offsetof(gpu_twin_compiler, name)},
  static const gpu_symbol symbols[] = {
      {"hiprtcGetErrorString", offsetof(gpu_twin_compiler, error_name)},
      GPU_TWIN_RTC_FUNCTIONS(RTC_SYMBOL)};
  void *library = open_hiprtc(error);
  if (!library || !gpu_symbols_load(library, symbols, GPU_COUNT(symbols), hiprtc, error)) {
    bool absent = error->code == ENOENT;
    gpu_error_set(error, GPU_NOT_SUPPORTED, "hiprtc does not load: %s", error->text);
    error->code = absent ? 0 : GPU_COMPILER_UNLOADABLE;
    return false;
  }
  char *path = hiprtc->about.path;
  gpu_os_library_path(gpu_os_library_symbol(library, "hiprtcVersion"), path);
  /* hiprtcVersion gives 9.0 in every release, so a DLL's name or the runtime's version names it. */
  const char *file = path + gpu_folder_length(path);
  bool is_dll = strncmp(file, "hiprtc0", 7) == 0 && file[7];
  snprintf(hiprtc->about.name, sizeof hiprtc->about.name, "hiprtc %d.%d", major,
           is_dll ? (int)strtol(file + 8, NULL, 10) : minor);
  return true;
}

static const gpu_twin_compiler *compiler(const gpu_device *device, gpu_error *error) {
  (void)device;
  static gpu_os_mutex mutex, turns;
  /* hiprtc 5.2 crashes when two threads work in it, even on separate programs. */
  static gpu_twin_compiler hiprtc = {.turns = &turns, .program_name = "program.hip"};
  gpu_os_lock(&mutex);
  bool loaded = hiprtc.about.name[0] || load_hiprtc(&hiprtc, error);
  gpu_os_unlock(&mutex);
  return loaded ? &hiprtc : NULL;
}

static int add_node(const gpu_twin_driver *loaded, void **node, void *graph, void *const *after,
                    size_t count, const gpu_twin_grid *grid) {
  gpu_hip_node kernel = {
      .func = grid->function, .kernelParams = grid->values, .sharedMemBytes = grid->shared};
  memcpy(kernel.gridDim, grid->groups, sizeof kernel.gridDim);
  memcpy(kernel.blockDim, grid->group, sizeof kernel.blockDim);
  return loaded->graph_add_kernel(node, graph, after, count, &kernel);
}

static gpu_twin_driver driver = {.enter = enter,
                                 .add_node = add_node,
                                 .reach = reach,
                                 .copy_peer = copy_peer,
                                 .copy_array = copy_array,
                                 .meet_gl = meet_gl,
                                 .leave = leave,
                                 .explain = explain,
                                 .is_fault = is_fault,
                                 .compiler = compiler,
                                 .blas = blas};

/* Calls a function that fills a struct about a device, if this runtime has it. */
static bool ask(const char *name, void *answer, int device) {
  int (*function)(void *, int) = NULL;
  gpu_symbol symbol = {name, 0};
  gpu_error ignored;
  return gpu_symbols_load(runtime, &symbol, 1, &function, &ignored) &&
         function(answer, device) == 0;
}

/* Up to 6.1, HIP calls no device integrated. These are the chips that LLVM lists as APUs. */
static bool is_apu(const char *target) {
  static const char chips[] = " gfx801 gfx810 gfx902 gfx909 gfx90c gfx1013 gfx1033 gfx1035 gfx1036"
                              " gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 ";
  char word[32] = "";
  gpu_append(word, sizeof word, " %.*s ", (int)strcspn(target, ":"), target);
  return strstr(chips, word) != NULL;
}

static bool finish(gpu_device *device, gpu_error *error) {
  gpu_twin_device *twin = device->native;
  uint64_t answer[GPU_HIP_PROPERTIES_SIZE / sizeof(uint64_t)] = {0};
  if (ask("hipDeviceGetUuid", answer, twin->handle))
    gpu_device_set_uuid(device, (unsigned char *)answer);

  const char *target = (const char *)answer; /* as "gfx90a:sramecc+:xnack-" */
  if (ask("hipGetDevicePropertiesR0600", answer, twin->handle))
    target += GPU_HIP_ARCHITECTURE_OFFSET_R0600;
  else if (ask("hipGetDeviceProperties", answer, twin->handle))
    target += GPU_HIP_ARCHITECTURE_OFFSET;
  else
    return gpu_fail(error, GPU_DRIVER_ERROR, "hipGetDeviceProperties failed");
  gpu_append(device->architecture, sizeof device->architecture, "%s", target);
  gpu_append(twin->target, sizeof twin->target, "--gpu-architecture=%s", target);
  device->integrated |= is_apu(device->architecture);
  /* Cards that only compute have no unit for images. A runtime too old to say is taken at its
   * sizes. */
  int images = 1;
  if (driver.device_attribute(&images, ATTRIBUTE_ImageSupport, twin->handle) == 0 && !images)
    memset(device->max_image, 0, sizeof device->max_image);
  snprintf(device->vendor, sizeof device->vendor, "AMD");
  snprintf(device->driver, sizeof device->driver, "HIP %d.%d", major, minor);
  return true;
}

static void *open_runtime(gpu_listing *listing, gpu_error *error) {
#ifdef _WIN32
  /* A display driver brings several runtimes. The one to take is the one that has a compiler. */
  for (int i = 0; runtimes[i]; i++) {
    char path[GPU_PATH_SIZE];
    if (!gpu_os_library_find(runtimes[i], path) || !gpu_hip_sdk_compiler(NEWEST_MAJOR - i, 0, path))
      continue;
    void *library = gpu_os_library_open(runtimes[i], error);
    if (library) return library;
  }
#endif
  return gpu_runtime_open(&installed, listing, error);
}

#define OWN_SYMBOL(result, name, parameters) {#name, offsetof(hip_functions, name)},
#define TWIN_SYMBOL(name, cuda, hip, parameters) {#hip, offsetof(gpu_twin_driver, name)},

static void load_graphics(void) {
  static const gpu_symbol images[] = {GPU_TWIN_IMAGE_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol surfaces[] = {GPU_TWIN_SURFACE_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol gl[] = {GPU_TWIN_GL_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol arrays[] = {GPU_HIP_ARRAY_FUNCTIONS(OWN_SYMBOL)};
  static const gpu_symbol own_gl[] = {GPU_HIP_GL_FUNCTIONS(OWN_SYMBOL)};
  static const gpu_symbol old_surfaces[] = {
      {GPU_HIP_OLD_SURFACE_CREATE, offsetof(gpu_twin_driver, surface_create)},
      {GPU_HIP_OLD_SURFACE_DESTROY, offsetof(gpu_twin_driver, surface_destroy)}};
  gpu_error ignored;
  if (!gpu_symbols_load(runtime, arrays, GPU_COUNT(arrays), &hip, &ignored)) return;
  driver.has_images = gpu_symbols_load(runtime, images, GPU_COUNT(images), &driver, &ignored);
  driver.has_surfaces =
      gpu_symbols_load(runtime, surfaces, GPU_COUNT(surfaces), &driver, &ignored) ||
      gpu_symbols_load(runtime, old_surfaces, GPU_COUNT(old_surfaces), &driver, &ignored);
  driver.has_gl = gpu_symbols_load(runtime, gl, GPU_COUNT(gl), &driver, &ignored) &&
                  gpu_symbols_load(runtime, own_gl, GPU_COUNT(own_gl), &hip, &ignored);
}

static bool load(gpu_listing *listing, gpu_error *error) {
  static const gpu_symbol own[] = {GPU_HIP_FUNCTIONS(OWN_SYMBOL)};
  static const gpu_symbol shared[] = {GPU_TWIN_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_symbol graphs[] = {GPU_TWIN_GRAPH_FUNCTIONS(TWIN_SYMBOL)};
  static const gpu_twin_attributes attributes = {.integrated = ATTRIBUTE_Integrated,
                                                 .compute_units = ATTRIBUTE_MultiprocessorCount,
                                                 .max_group_size = ATTRIBUTE_MaxThreadsPerBlock,
                                                 .subgroup_size = ATTRIBUTE_WarpSize,
                                                 .shared_memory = ATTRIBUTE_MaxSharedMemoryPerBlock,
                                                 .max_group_x = ATTRIBUTE_MaxBlockDimX,
                                                 .max_groups_x = ATTRIBUTE_MaxGridDimX,
                                                 .pci_domain = ATTRIBUTE_PciDomainID,
                                                 .pci_bus = ATTRIBUTE_PciBusId,
                                                 .pci_slot = ATTRIBUTE_PciDeviceId,
                                                 .max_width_2d = ATTRIBUTE_MaxTexture2DWidth,
                                                 .max_width_3d = ATTRIBUTE_MaxTexture3DWidth};

  runtime = open_runtime(listing, error);
  if (!runtime) return false;
  gpu_os_library_path(gpu_os_library_symbol(runtime, "hipInit"), listing->library);
  if (!gpu_symbols_load(runtime, own, GPU_COUNT(own), &hip, error) ||
      !gpu_symbols_load(runtime, shared, GPU_COUNT(shared), &driver, error))
    return false;
  driver.has_graphs = gpu_symbols_load(runtime, graphs, GPU_COUNT(graphs), &driver, error);
  load_graphics();
  int version = 0; /* 50221153 for 5.2.21153; a runtime with no card may not say */
  if (hip.hipRuntimeGetVersion(&version) == 0) {
    major = version / 10000000;
    minor = version / 100000 % 100;
    snprintf(listing->version, sizeof listing->version, "%d.%d", major, minor);
    if (major < 5)
      return gpu_fail(error, GPU_NO_DEVICE, "the library is too old: HIP 5.0 or later is needed");
  }
  return gpu_twin_list(&gpu_hip, &driver, &attributes, finish, listing, error);
}

static void properties(const gpu_device *device, gpu_properties *sink) {
#define PROPERTY(name, value) {#name, value},
  static const gpu_twin_property all[] = {GPU_HIP_ATTRIBUTES(PROPERTY)};
  gpu_twin_properties(device, all, GPU_COUNT(all), sink);
}

/* The runtime makes its context at the first call that needs one. */
static bool open_device(gpu_device *device, gpu_error *error) {
  int saved;
  return gpu_twin_enter(device, &saved, error) && gpu_twin_leave(device, saved, 0, "", error);
}

static gpu_device *adopt(const gpu_listing *listing, const gpu_native *native, gpu_error *error) {
  return gpu_twin_adopt(listing, native->ordinal, error);
}

/* OpenGL's textures are reached through buffers: the runtime makes a new array at each mapping. */
const gpu_backend gpu_hip = {
    .adopt = adopt,
    .name = "hip",
    .runtime = &installed,
    .load = load,
    .properties = properties,
    .open = open_device,
    .nccl_name = "RCCL",
    .nccl_files = (const char *const[]){"librccl.so.1", "/opt/rocm/lib/librccl.so.1", NULL},
    .blas_name = "hipBLAS",
    GPU_TWIN_SLOTS(.gl_textures = false)};
