/* The backend functions that CUDA and HIP share. */
#ifndef GPU_TWIN_H
#define GPU_TWIN_H

#include "backend/backend.h"
#include "backend/twin/api.h"

#define GPU_TWIN_ENUMERATE(name, value, cuda, hip) name = (value),
enum { GPU_TWIN_CONSTANTS(GPU_TWIN_ENUMERATE) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_TWIN_POINTER(name, cuda, hip, parameters) int(GPU_CALL * name) parameters;

/* A loaded NVRTC or hiprtc. */
typedef struct {
  GPU_TWIN_RTC_FUNCTIONS(GPU_TWIN_POINTER)
  const char *(*error_name)(int);
  gpu_compiler about;
  gpu_os_mutex *turns; /* optional: held while it works, where threads cannot share it */
  /* Optional: replaces the source's own name. From 5.7 hiprtc writes the source to a file of that
   * name, wherever its ".." parts lead. Messages take their names from #line. */
  const char *program_name;
} gpu_twin_compiler;

/* A vendor's numbers for an element type, and for the type that its products are added in. */
typedef struct {
  int stored, computed;
} gpu_twin_type;

/* A loaded cuBLAS or hipBLAS. */
typedef struct {
  GPU_TWIN_BLAS_FUNCTIONS(GPU_TWIN_POINTER)
  const char *name;
  int plain, transposed, algorithm; /* the vendor's numbers; the last leaves it the choice */
  const gpu_twin_type *types;       /* by gpu_type */
  /* Optional: gives a handle its memory, until its stream is set again. */
  int(GPU_CALL *set_workspace)(void *handle, uintptr_t memory, size_t bytes);
  /* Optional: sets up a new handle. */
  int (*configure)(void *handle);
  /* Optional: refuses a device, before the library is started on it. */
  bool (*serves)(const gpu_device *device, gpu_error *error);
} gpu_twin_blas;

typedef struct gpu_twin_device gpu_twin_device;

/* A loaded driver, and what its vendor does differently. */
typedef struct gpu_twin_driver {
  GPU_TWIN_FUNCTIONS(GPU_TWIN_POINTER)
  GPU_TWIN_GRAPH_FUNCTIONS(GPU_TWIN_POINTER)
  GPU_TWIN_CAPTURE_FUNCTIONS(GPU_TWIN_POINTER)
  GPU_TWIN_IMAGE_FUNCTIONS(GPU_TWIN_POINTER)
  GPU_TWIN_SURFACE_FUNCTIONS(GPU_TWIN_POINTER)
  GPU_TWIN_GL_FUNCTIONS(GPU_TWIN_POINTER)
  bool has_graphs, captures, has_images, has_surfaces, has_gl;
  int major; /* of CUDA's version */
  /* Makes the device current. `leave` gets what `enter` put in `saved`, unless that is -1. */
  int (*enter)(const gpu_twin_device *device, int *saved);
  void (*leave)(int saved);
  void (*explain)(int code, const char **name, const char **meaning);
  bool (*is_fault)(int code);
  /* Adds a node that follows `count` nodes at `after`. */
  int (*add_node)(const struct gpu_twin_driver *loaded, void **node, void *graph,
                  void *const *after, size_t count, const gpu_twin_grid *grid);
  /* With `to` current: lets it reach the memory of `from`, if it does not yet; copies, through
   * the host if it cannot. */
  void (*reach)(const gpu_twin_device *to, const gpu_twin_device *from);
  int (*copy_peer)(const gpu_twin_device *to, uintptr_t target, const gpu_twin_device *from,
                   uintptr_t source, size_t bytes, void *stream);
  /* Queues a copy of a whole array from dense memory if `inward`, and else to it. */
  int (*copy_array)(void *array, const gpu_image_format *format, uintptr_t memory, bool inward,
                    void *stream);
  /* Optional: with the device current, whether it may be asked to share with that context. */
  bool (*meet_gl)(const gpu_device *device, const gpu_gl_handles *gl, gpu_error *error);
  /* Optional: `launch` with a gpu_twin_grid first, which NVIDIA's driver takes a little faster. */
  int(GPU_CALL *launch_grid)(const void *grid, void *function, void **values, void **extra);
  /* Optional: lets a function use this much dynamic shared memory. */
  int (*allow_shared)(void *function, int bytes);
  const gpu_twin_compiler *(*compiler)(const gpu_device *device, gpu_error *error);
  const gpu_twin_blas *(*blas)(gpu_error *error);
} gpu_twin_driver;

struct gpu_twin_device {
  const gpu_twin_driver *driver;
  int handle;
  void *context;   /* on CUDA */
  bool is_primary; /* the context is */

  char target[96]; /* the compiler's option for this card */
};

/* The vendor's numbers for the attributes that fill a gpu_device. */
typedef struct {
  int integrated, compute_units, max_group_size, subgroup_size, shared_memory;
  int max_group_x, max_groups_x; /* y and z follow */
  int pci_domain, pci_bus, pci_slot;
  int max_width_2d, max_width_3d; /* of an image; the height and the depth follow */
} gpu_twin_attributes;

/* True for 0; otherwise fills `error` about the call. */
bool gpu_twin_check(const gpu_twin_driver *driver, int code, const char *call, gpu_error *error);

/* Starts the driver and lists its devices. `finish` adds what only the vendor can tell. */
bool gpu_twin_list(const gpu_backend *backend, const gpu_twin_driver *driver,
                   const gpu_twin_attributes *attributes,
                   bool (*finish)(gpu_device *device, gpu_error *error), gpu_listing *listing,
                   gpu_error *error);

/* An adopted copy of the listed device with this ordinal. */
gpu_device *gpu_twin_adopt(const gpu_listing *listing, int ordinal, gpu_error *error);

/* An attribute, or 0 if the driver refuses. */
int gpu_twin_attribute(const gpu_device *device, int attribute);

typedef struct {
  const char *name;
  int number;
} gpu_twin_property;

void gpu_twin_properties(const gpu_device *device, const gpu_twin_property *properties,
                         size_t count, gpu_properties *sink);

/* Brackets calls with the device current. `gpu_twin_leave` checks the last call's `code`. */
bool gpu_twin_enter(const gpu_device *device, int *saved, gpu_error *error);
bool gpu_twin_leave(const gpu_device *device, int saved, int code, const char *call,
                    gpu_error *error);

static inline uintptr_t gpu_twin_address(gpu_memory memory) {
  return (uintptr_t)memory.handle + memory.offset;
}

static inline const gpu_twin_driver *gpu_twin_driver_of(const gpu_device *device) {
  return ((const gpu_twin_device *)device->native)->driver;
}

/* One call of the driver as an expression. It uses `device`, `saved` and `error`. */
#define GPU_TWIN_CALL(doing, function, ...)                                                        \
  (gpu_twin_enter(device, &saved, error) &&                                                        \
   gpu_twin_leave(device, saved, gpu_twin_driver_of(device)->function(__VA_ARGS__), doing, error))

/* The same, for clean-up that has nobody to tell of a failure. */
#define GPU_TWIN_DISPOSE(function, handle)                                                         \
  do {                                                                                             \
    int saved;                                                                                     \
    gpu_error ignored, *error = &ignored;                                                          \
    (void)GPU_TWIN_CALL("", function, handle);                                                     \
  } while (0)

/* The slots of gpu_backend, by the same names. */
bool gpu_twin_find_compiler(const gpu_device *, gpu_compiler *, gpu_error *);
bool gpu_twin_free_memory(const gpu_device *, uint64_t *);
bool gpu_twin_allocate(const gpu_device *, void *, size_t, void **, void **, gpu_error *);
void gpu_twin_release(const gpu_device *, void *, void *, void *);
bool gpu_twin_upload(const gpu_device *, void *, gpu_memory, const void *, size_t, gpu_error *);
bool gpu_twin_download(const gpu_device *, void *, void *, gpu_memory, size_t, gpu_error *);
bool gpu_twin_copy(const gpu_device *, void *, gpu_memory, gpu_memory, size_t, gpu_error *);
bool gpu_twin_fill(const gpu_device *, void *, gpu_memory, const void *, size_t, size_t,
                   gpu_error *);
bool gpu_twin_stream_create(const gpu_device *, bool, void **, gpu_error *);
void gpu_twin_stream_destroy(const gpu_device *, void *);
bool gpu_twin_stream_finish(const gpu_device *, void *, gpu_error *);
bool gpu_twin_stream_wait(const gpu_device *, void *, void *, gpu_error *);
bool gpu_twin_event_record(const gpu_device *, void *, bool, void **, gpu_error *);
bool gpu_twin_event_elapsed(const gpu_device *, void *, void *, double *, gpu_error *);
bool gpu_twin_event_poll(const gpu_device *, void *, bool *, gpu_error *);
void gpu_twin_event_destroy(const gpu_device *, void *);
bool gpu_twin_compile(const gpu_device *, const gpu_source *, gpu_compiled *, gpu_error *);
bool gpu_twin_module_load(const gpu_device *, const void *, size_t, void **, gpu_error *);
void gpu_twin_module_unload(const gpu_device *, void *);
bool gpu_twin_function_open(const gpu_device *, void *, const char *, gpu_function *, gpu_error *);
void gpu_twin_function_close(const gpu_device *, gpu_function *);
bool gpu_twin_launch(const gpu_device *, void *, const gpu_function *, const gpu_launch *,
                     gpu_error *);
bool gpu_twin_graph_create(const gpu_device *, const gpu_node *, size_t, void **, gpu_error *);
bool gpu_twin_graph_launch(const gpu_device *, void *, void *, gpu_error *);
void gpu_twin_graph_destroy(const gpu_device *, void *);
bool gpu_twin_copy_peer(const gpu_device *, void *, gpu_memory, const gpu_device *, gpu_memory,
                        size_t, gpu_error *);
bool gpu_twin_image_create(const gpu_device *, void *, gpu_image *, gpu_error *);
void gpu_twin_image_destroy(const gpu_device *, const gpu_image *);
bool gpu_twin_image_copy(const gpu_device *, void *, const gpu_image *, gpu_memory, bool,
                         gpu_error *);
bool gpu_twin_gl_register(const gpu_device *, const gpu_gl_handles *, gpu_gl_resource *,
                          gpu_error *);
void gpu_twin_gl_unregister(const gpu_device *, const gpu_gl_resource *);
bool gpu_twin_gl_copy(const gpu_device *, void *, const gpu_gl_resource *, gpu_memory, size_t, bool,
                      gpu_error *);
void gpu_twin_disown(const gpu_device *);
bool gpu_twin_matmul(const gpu_device *, void *, const gpu_product *, gpu_error *);
bool gpu_twin_find_blas(const gpu_device *, char[GPU_PATH_SIZE], gpu_error *);
bool gpu_twin_global(const gpu_device *, void *, const char *, void **, size_t *, gpu_error *);

/* The arguments are the vendor's further capabilities. */
#define GPU_TWIN_SLOTS(...)                                                                        \
  .has = {.addresses = true,                                                                       \
          .offset_arguments = true,                                                                \
          .pinned_arguments = true,                                                                \
          .instant_allocation = true,                                                              \
          .timed_streams = true,                                                                   \
          .gl_order = true,                                                                        \
          __VA_ARGS__},                                                                            \
  .image_create = gpu_twin_image_create, .image_destroy = gpu_twin_image_destroy,                  \
  .image_copy = gpu_twin_image_copy, .gl_register = gpu_twin_gl_register,                          \
  .gl_unregister = gpu_twin_gl_unregister, .gl_copy = gpu_twin_gl_copy,                            \
  .find_compiler = gpu_twin_find_compiler, .free_memory = gpu_twin_free_memory,                    \
  .allocate = gpu_twin_allocate, .release = gpu_twin_release, .upload = gpu_twin_upload,           \
  .download = gpu_twin_download, .copy = gpu_twin_copy, .fill = gpu_twin_fill,                     \
  .stream_create = gpu_twin_stream_create, .stream_destroy = gpu_twin_stream_destroy,              \
  .stream_finish = gpu_twin_stream_finish, .event_record = gpu_twin_event_record,                  \
  .event_poll = gpu_twin_event_poll, .event_destroy = gpu_twin_event_destroy,                      \
  .compile = gpu_twin_compile, .module_load = gpu_twin_module_load,                                \
  .module_unload = gpu_twin_module_unload, .function_open = gpu_twin_function_open,                \
  .function_close = gpu_twin_function_close, .launch = gpu_twin_launch, .global = gpu_twin_global, \
  .stream_wait = gpu_twin_stream_wait, .event_elapsed = gpu_twin_event_elapsed,                    \
  .graph_create = gpu_twin_graph_create, .graph_launch = gpu_twin_graph_launch,                    \
  .graph_destroy = gpu_twin_graph_destroy, .copy_peer = gpu_twin_copy_peer,                        \
  .disown = gpu_twin_disown, .matmul = gpu_twin_matmul, .find_blas = gpu_twin_find_blas

/* Makes a graph of what the library would queue for a node's product. */
bool gpu_twin_capture(const gpu_device *device, const gpu_node *node, void **graph,
                      gpu_error *error);

/* Compiles an empty program: a compiler that loads may still lack a part of its own. */
bool gpu_twin_try_compiler(const gpu_twin_compiler *compiler, const char *target, gpu_error *error);

#endif
