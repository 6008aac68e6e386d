/* The one table of functions that every backend fills.
 *
 * `load` and `open` are called once, under the registry's lock. Any thread may call the rest, but
 * a stream, event, module or function is used by one thread at a time. Each call leaves the
 * thread's current vendor context as it found it. */
#ifndef GPU_BACKEND_H
#define GPU_BACKEND_H

#include "backend/image.h"
#include "base/element.h"
#include "base/record.h"
#include "os/symbols.h"

#define GPU_MAX_DEVICES 64     /* of one backend */
#define GPU_MAX_PARAMETERS 256 /* of one kernel */

typedef struct gpu_backend gpu_backend;
typedef struct gpu_runtime gpu_runtime;           /* runtime.h */
typedef struct gpu_task_library gpu_task_library; /* task.h */

typedef enum { GPU_TYPE_GPU, GPU_TYPE_ACCELERATOR, GPU_TYPE_CPU } gpu_device_type;
extern const char *const gpu_device_type_names[];

/* One route to a device. It lives as long as the process, unless it was adopted. */
typedef struct {
  const gpu_backend *backend;
  int ordinal;
  char id[24], name[256], vendor[128], driver[256], architecture[64];
  char uuid[40], pci[24]; /* "" where the driver does not say */
  gpu_device_type type;
  bool integrated, f64, atomics64;
  bool last_resort; /* a simulator, or a layer over another API */
  bool short_loops; /* the driver leaves an item's loops after 65,535 steps in all, in silence */
  bool groups_progress; /* a group that has started goes on while others wait for it */
  uint64_t memory, max_allocation, shared_memory;
  size_t compute_units, max_group_size, subgroup_size;
  size_t max_group[3];    /* items of a group along each dimension */
  size_t max_groups[3];   /* groups of a launch along each dimension; 0 for no limit */
  size_t slice_alignment; /* what the offset of a slice must be a multiple of */
  size_t max_image[2][3]; /* the largest sizes in 2 and in 3 dimensions; 0 without images */
  void *native;
  bool adopted;      /* it works in a context that the host made */
  bool opened;       /* under the registry's lock */
  gpu_os_flag lost;  /* a kernel has faulted */
  gpu_os_flag stuck; /* a kernel that would not end was abandoned */
} gpu_device;

/* What loading a backend found. */
typedef struct {
  char library[GPU_PATH_SIZE], version[128];
  char skipped[1024]; /* the parts that failed while others worked */
  bool nonsense;      /* a part gave answers that cannot be true */
  gpu_device *devices[GPU_MAX_DEVICES];
  int count;
} gpu_listing;

typedef struct {
  char name[256];              /* with its version */
  char path[GPU_PATH_SIZE];    /* "" for a compiler inside the driver */
  char headers[GPU_PATH_SIZE]; /* the toolkit's include folder, or "" */
} gpu_compiler;

/* The code of a failure to find a compiler when one is installed but does not fit. */
#define GPU_COMPILER_MISMATCH (-1)
/* The same when one is installed but does not load. */
#define GPU_COMPILER_UNLOADABLE (-2)

/* Takes a device's properties one by one, with the vendor's name for each. */
typedef struct gpu_properties {
  void (*text)(struct gpu_properties *, const char *name, const char *value);
  void (*integer)(struct gpu_properties *, const char *name, int64_t value);
  void (*boolean)(struct gpu_properties *, const char *name, bool value);
  void (*list)(struct gpu_properties *, const char *name, const size_t *values, int count);
} gpu_properties;

typedef struct {
  void *handle;
  size_t offset;
} gpu_memory;

typedef struct {
  const char **items;
  int count;
} gpu_strings;

typedef struct {
  const char *text, *file;
  gpu_strings options;
  gpu_strings names;                      /* C++ expressions whose symbols are wanted */
  gpu_strings header_names, header_texts; /* C++ headers that are not files */
} gpu_source;

/* The caller frees the three texts, whether or not compiling succeeds.
 * For C++, `report` has a line for each name: its symbol, or nothing. For OpenCL C it has, with
 * tabs between the fields, "kernel NAME X Y Z" (its declared group) and after that, for each
 * parameter, "parameter NAME TYPE SPACE const|mutable", whose fields are empty unless the options
 * have -cl-kernel-arg-info. */
typedef struct {
  gpu_text binary, log, report;
} gpu_compiled;

typedef struct {
  void *handle;
  size_t max_group_size, static_shared;
  size_t sure_group_size; /* at most max_group_size; only a launch tells if a larger one fits */
  /* Set by the caller: the kernel cannot tell a launch from its parts, each at a global offset. */
  bool divisible;
} gpu_function;

typedef struct {
  enum { GPU_ARGUMENT_VALUE, GPU_ARGUMENT_MEMORY, GPU_ARGUMENT_LOCAL } kind;
  size_t size;       /* bytes: of the value, the memory, or the local array */
  const void *value; /* GPU_ARGUMENT_VALUE */
  gpu_memory memory; /* GPU_ARGUMENT_MEMORY; a NULL handle is a null pointer */
} gpu_argument;

/* Beyond 80 bytes, GCC clears this with a string instruction that is slow to start. */
typedef struct {
  int dimensions;
  bool translated; /* the kernel takes the translator's hidden last parameter */
  size_t size[3];  /* work-items, 1 in unused dimensions */
  size_t group[3]; /* all 0 leaves the choice to an OpenCL driver */
  size_t shared;   /* bytes of dynamic shared memory, local arguments aside */
  gpu_argument *arguments;
  int count;
} gpu_launch;

/* One operand of a product: a batch of row-major matrices, or of their transposes. */
typedef struct {
  gpu_memory memory;
  bool transposed;
  size_t lead, apart; /* in elements: between the rows in memory, and between the matrices */
} gpu_matrices;

/* result[count][m][n] = a[count][m][k] times b[count][k][n]. The result is dense, the type is a
 * float or complex one, and no size is 0. */
typedef struct {
  gpu_type type;
  size_t count, m, n, k;
  gpu_memory result;
  gpu_matrices a, b;
} gpu_product;

#define GPU_WORKSPACE_BYTES ((size_t)32 << 20) /* what cuBLAS asks for, from Hopper on */

/* One kernel of a graph, or one product with memory for the library's own use. */
typedef struct {
  const gpu_function *function;
  const gpu_launch *launch;
  const gpu_product *product;
  gpu_memory workspace;
  uint64_t after; /* it waits for the node before it if the lowest bit is set, and so on */
} gpu_node;

/* What a host already has. CUDA takes the primary context of `ordinal` where `context` is NULL, HIP
 * has no context, and OpenCL finds all from the queue in `stream`. */
typedef struct {
  void *context, *stream;
  int ordinal;
} gpu_native;

/* An OpenGL context, as its window system knows it. */
typedef struct {
  enum { GPU_GLX, GPU_EGL, GPU_WGL } system;
  void *context, *display; /* on WGL the display is the device context */
} gpu_gl_handles;

/* A buffer or a texture of OpenGL's that a device has registered. */
typedef struct {
  void *handle;
  unsigned name, target;   /* the target is 0 for a buffer */
  gpu_image_format format; /* of a texture */
} gpu_gl_resource;

/* Each local argument starts at a multiple of this. */
#define GPU_LOCAL_ALIGNMENT 128

/* What a backend can do. Callers ask this, and never which backend it is. */
typedef struct {
  bool addresses;          /* a handle is an address, so an offset can be added to it */
  bool offset_arguments;   /* a kernel's memory argument may have an offset; else see `slice` */
  bool pinned_arguments;   /* a kernel can take pinned memory */
  bool instant_allocation; /* `allocate` queues nothing in the stream */
  bool wide_fills;         /* `fill` takes one command for any pattern, and not only for 4 bytes */
  bool timed_streams;      /* every stream can time its events; else only one made `timed` */
  bool opencl_c;           /* its compiler takes OpenCL C; else CUDA C++ */
  bool gl_order;           /* `gl_copy` keeps its place among OpenGL's commands; else both wait */
  bool gl_textures;        /* `gl_register` takes textures too */
} gpu_capabilities;

struct gpu_backend {
  const char *name;
  const gpu_runtime *runtime; /* NULL for a backend of many vendors */
  gpu_capabilities has;

  /* Opens the library and lists its devices, making no context. No device at all is a failure. */
  bool (*load)(gpu_listing *listing, gpu_error *error);
  void (*properties)(const gpu_device *device, gpu_properties *sink);
  bool (*find_compiler)(const gpu_device *device, gpu_compiler *compiler, gpu_error *error);

  bool (*open)(gpu_device *device, gpu_error *error);
  bool (*free_memory)(const gpu_device *device, uint64_t *bytes); /* false if unknown */

  /* With `mapped`, the memory is page-locked CPU memory and `*mapped` is its address. Releasing may
   * wait for the whole device. */
  bool (*allocate)(const gpu_device *device, void *stream, size_t bytes, void **handle,
                   void **mapped, gpu_error *error);
  void (*release)(const gpu_device *device, void *stream, void *handle, void *mapped);

  /* These queue work and return. The CPU's addresses are page-locked, the two sides of a copy do
   * not overlap, and a pattern has 1, 2, 4, 8 or 16 bytes. */
  bool (*upload)(const gpu_device *device, void *stream, gpu_memory to, const void *from,
                 size_t bytes, gpu_error *error);
  bool (*download)(const gpu_device *device, void *stream, void *to, gpu_memory from, size_t bytes,
                   gpu_error *error);
  bool (*copy)(const gpu_device *device, void *stream, gpu_memory to, gpu_memory from, size_t bytes,
               gpu_error *error);
  bool (*fill)(const gpu_device *device, void *stream, gpu_memory to, const void *pattern,
               size_t pattern_size, size_t bytes, gpu_error *error);

  bool (*stream_create)(const gpu_device *device, bool timed, void **stream, gpu_error *error);
  void (*stream_destroy)(const gpu_device *device, void *stream);
  /* Waits for the stream, and has its kernels' printed text written. */
  bool (*stream_finish)(const gpu_device *device, void *stream, gpu_error *error);
  /* Later work in the stream waits for the event as it is now. With `copy_peer`, the event may be
   * another device's. */
  bool (*stream_wait)(const gpu_device *device, void *stream, void *event, gpu_error *error);

  /* Moves `*event`, which is NULL at first, to the end of the stream. An event is always `timed` or
   * never. Polling does not block. */
  bool (*event_record)(const gpu_device *device, void *stream, bool timed, void **event,
                       gpu_error *error);
  bool (*event_poll)(const gpu_device *device, void *event, bool *done, gpu_error *error);
  /* Between two timed events that are done. A NULL `from` is the start of `to`'s own launch. */
  bool (*event_elapsed)(const gpu_device *device, void *from, void *to, double *seconds,
                        gpu_error *error);
  void (*event_destroy)(const gpu_device *device, void *event);

  /* A source that the compiler rejects is a `compile error`, explained by the log. */
  bool (*compile)(const gpu_device *device, const gpu_source *source, gpu_compiled *compiled,
                  gpu_error *error);
  bool (*module_load)(const gpu_device *device, const void *binary, size_t size, void **module,
                      gpu_error *error);
  void (*module_unload)(const gpu_device *device, void *module);
  bool (*function_open)(const gpu_device *device, void *module, const char *symbol,
                        gpu_function *function, gpu_error *error);
  void (*function_close)(const gpu_device *device, gpu_function *function);
  bool (*launch)(const gpu_device *device, void *stream, const gpu_function *function,
                 const gpu_launch *launch, gpu_error *error);

  /* Fills in an image that has its format, of 1, 2 or 4 channels and within `max_image`. A format
   * that the device lacks is `not supported`. Destroying is for a time when the streams are idle.
   */
  bool (*image_create)(const gpu_device *device, void *stream, gpu_image *image, gpu_error *error);
  void (*image_destroy)(const gpu_device *device, const gpu_image *image);
  /* Queues a copy of the whole image from dense memory if `inward`, and else to it. */
  bool (*image_copy)(const gpu_device *device, void *stream, const gpu_image *image,
                     gpu_memory memory, bool inward, gpu_error *error);

  /* These need the OpenGL context to be current. Registering fills in the resource's handle; where
   * the device cannot share, it fails with `not supported` and the reason in a user's words. */
  bool (*gl_register)(const gpu_device *device, const gpu_gl_handles *gl, gpu_gl_resource *resource,
                      gpu_error *error);
  void (*gl_unregister)(const gpu_device *device, const gpu_gl_resource *resource);
  bool (*gl_copy)(const gpu_device *device, void *stream, const gpu_gl_resource *resource,
                  gpu_memory memory, size_t bytes, bool inward, gpu_error *error);

  /* A device over the host's context, which is open. It is one of `listing`'s under other handles,
   * and the caller frees it. */
  gpu_device *(*adopt)(const gpu_listing *listing, const gpu_native *native, gpu_error *error);

  /* Optional, for a backend of many drivers, which are first tried in a child process: `load` with
   * only the libraries in `sources`, which ends with NULL. `notes` may be NULL. */
  bool (*load_drivers)(const char *const *sources, gpu_records *notes, gpu_listing *listing,
                       gpu_error *error);
  /* Optional, where only a context that was made for OpenGL's can share with it: an adopted copy
   * of the device in such a context. It fails as `gl_register` does. */
  gpu_device *(*gl_adopt)(const gpu_device *device, const gpu_gl_handles *gl, gpu_error *error);
  /* Optional, where a kernel takes a sampler as a handle, and not as its bits. */
  bool (*sampler_create)(const gpu_device *device, gpu_sampler sampler, void **handle,
                         gpu_error *error);
  void (*sampler_destroy)(const gpu_device *device, void *handle);
  /* Optional: releases what the backend keeps for an adopted device. */
  void (*disown)(const gpu_device *device);
  /* For a backend without `addresses`: whether a host's handle is memory of this device, of at
   * least `bytes`. */
  bool (*holds)(const gpu_device *device, void *handle, size_t bytes, gpu_error *error);
  /* Optional: a launch that replaces `*event` with its own, for a driver that may compile between
   * two events. */
  bool (*launch_timed)(const gpu_device *device, void *stream, const gpu_function *function,
                       const gpu_launch *launch, void **event, gpu_error *error);
  /* Optional: kernels that run for the price of one launch. Making a graph may fail where launching
   * its kernels would not. */
  bool (*graph_create)(const gpu_device *device, const gpu_node *nodes, size_t count, void **graph,
                       gpu_error *error);
  bool (*graph_launch)(const gpu_device *device, void *stream, void *graph, gpu_error *error);
  void (*graph_destroy)(const gpu_device *device, void *graph);
  /* Optional: `copy`, from another device of this backend. */
  bool (*copy_peer)(const gpu_device *device, void *stream, gpu_memory to, const gpu_device *source,
                    gpu_memory from, size_t bytes, gpu_error *error);
  /* Optional: queues a product with the vendor's library, which the first call loads. After a
   * failure the stream is as usable as before, and the result is still to be computed. */
  bool (*matmul)(const gpu_device *device, void *stream, const gpu_product *product,
                 gpu_error *error);
  /* With `matmul`: that library's name, and loading it to learn its file. */
  const char *blas_name;
  bool (*find_blas)(const gpu_device *device, char path[GPU_PATH_SIZE], gpu_error *error);
  /* Optional: the library that carries memory between processes, and its files, to a NULL. */
  const char *nccl_name, *const *nccl_files;
  /* Optional: the vendor's libraries for Fourier transforms, and for linear algebra. */
  const gpu_task_library *transforms, *solvers;
  /* Optional: a module's variable. */
  bool (*global)(const gpu_device *device, void *module, const char *symbol, void **handle,
                 size_t *bytes, gpu_error *error);
  /* For a backend without `offset_arguments`: makes a handle for part of an allocation, to be
   * released once the launch is queued. */
  bool (*slice)(const gpu_device *device, gpu_memory memory, size_t bytes, void **handle,
                gpu_error *error);
};

/* For the backends themselves. */

/* A new device for the listing, with `native_size` zeroed bytes at `native`. It counts once
 * `listing->count` is raised; until then the caller may free it. */
gpu_device *gpu_device_create(const gpu_backend *backend, gpu_listing *listing, int ordinal,
                              size_t native_size, gpu_error *error);
/* An adopted copy of a device, with a copy of its `native_size` bytes at `native`. */
gpu_device *gpu_device_adopt(const gpu_device *listed, size_t native_size, gpu_error *error);
void gpu_device_set_uuid(gpu_device *device, const unsigned char bytes[16]);
void gpu_uuid_text(char text[40], const unsigned char bytes[16]); /* "" for all zeros */
void gpu_device_set_pci(gpu_device *device, unsigned domain, unsigned bus, unsigned slot);

/* Adds to `listing->skipped`. */
void gpu_listing_skip(gpu_listing *listing, const char *part, const gpu_error *error);

/* The length of a path up to and with its last separator. */
int gpu_folder_length(const char *path);

/* The calling convention of the vendors' libraries. */
#ifdef _WIN32
#define GPU_CALL __stdcall
#else
#define GPU_CALL
#endif

#endif
