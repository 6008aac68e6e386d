/* What the files of the OpenCL backend share. */
#ifndef GPU_OPENCL_PRIVATE_H
#define GPU_OPENCL_PRIVATE_H

#include "backend/opencl/api.h"
#include "backend/opencl/opencl.h"

#define GPU_OPENCL_CONSTANT(name, value) name = (value),
#define GPU_OPENCL_ATTRIBUTE(name, value, form) name = (value),
enum { GPU_OPENCL_CONSTANTS(GPU_OPENCL_CONSTANT) };
enum { GPU_OPENCL_ERRORS(GPU_OPENCL_CONSTANT) };
enum { GPU_OPENCL_PLATFORM_ATTRIBUTES(GPU_OPENCL_ATTRIBUTE) };
enum { GPU_OPENCL_DEVICE_ATTRIBUTES(GPU_OPENCL_ATTRIBUTE) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_OPENCL_POINTER(result, name, position, parameters) result(GPU_CALL *name) parameters;
typedef struct {
  GPU_OPENCL_FUNCTIONS(GPU_OPENCL_POINTER)
} gpu_opencl_functions;

typedef struct {
  gpu_opencl_functions cl;
  void *platform, *id, *context;
  /* What the driver gives as the largest group of every kernel, though it runs larger ones; or 0.
   */
  size_t understated_group;
  bool has_timer;
  /* The clFinish of Mesa 22's Rusticl waits only if a command has not been flushed yet. */
  bool skips_flushed;
  /* AMD's driver has 32 bits for the items of a dimension, and checks that only beside a group. */
  bool narrow_range;
} gpu_opencl_device;

static inline const gpu_opencl_device *gpu_opencl_of(const gpu_device *device) {
  return device->native;
}

/* True for CL_SUCCESS; otherwise fills `error` about the call. */
bool gpu_opencl_check(int32_t code, const char *call, gpu_error *error);

/* The same for the outcome of queued work, where a failure is a fault. */
bool gpu_opencl_check_outcome(int32_t code, gpu_error *error);

/* The name of a function that the table lacks, or NULL. */
const char *gpu_opencl_missing_function(const gpu_opencl_functions *cl);

/* Adds a platform's devices to the listing, or notes there why it has none. */
bool gpu_opencl_list_platform(const gpu_opencl_functions *cl, void *platform, gpu_listing *listing,
                              gpu_error *error);

/* The slots of gpu_backend, by the same names. */
bool gpu_opencl_load_all(gpu_listing *, gpu_error *);
void gpu_opencl_properties(const gpu_device *, gpu_properties *);
bool gpu_opencl_find_compiler(const gpu_device *, gpu_compiler *, gpu_error *);
bool gpu_opencl_allocate(const gpu_device *, void *, size_t, void **, void **, gpu_error *);
void gpu_opencl_release(const gpu_device *, void *, void *, void *);
bool gpu_opencl_slice(const gpu_device *, gpu_memory, size_t, void **, gpu_error *);
bool gpu_opencl_upload(const gpu_device *, void *, gpu_memory, const void *, size_t, gpu_error *);
bool gpu_opencl_download(const gpu_device *, void *, void *, gpu_memory, size_t, gpu_error *);
bool gpu_opencl_copy(const gpu_device *, void *, gpu_memory, gpu_memory, size_t, gpu_error *);
bool gpu_opencl_fill(const gpu_device *, void *, gpu_memory, const void *, size_t, size_t,
                     gpu_error *);
bool gpu_opencl_stream_create(const gpu_device *, bool, void **, gpu_error *);
void gpu_opencl_stream_destroy(const gpu_device *, void *);
bool gpu_opencl_stream_finish(const gpu_device *, void *, gpu_error *);
bool gpu_opencl_stream_wait(const gpu_device *, void *, void *, gpu_error *);
bool gpu_opencl_event_record(const gpu_device *, void *, bool, void **, gpu_error *);
bool gpu_opencl_event_elapsed(const gpu_device *, void *, void *, double *, gpu_error *);
bool gpu_opencl_event_poll(const gpu_device *, void *, bool *, gpu_error *);
void gpu_opencl_event_destroy(const gpu_device *, void *);
bool gpu_opencl_matmul(const gpu_device *, void *, const gpu_product *, gpu_error *);
bool gpu_opencl_compile(const gpu_device *, const gpu_source *, gpu_compiled *, gpu_error *);
bool gpu_opencl_module_load(const gpu_device *, const void *, size_t, void **, gpu_error *);
void gpu_opencl_module_unload(const gpu_device *, void *);
bool gpu_opencl_function_open(const gpu_device *, void *, const char *, gpu_function *,
                              gpu_error *);
void gpu_opencl_function_close(const gpu_device *, gpu_function *);
bool gpu_opencl_launch(const gpu_device *, void *, const gpu_function *, const gpu_launch *,
                       gpu_error *);
bool gpu_opencl_launch_timed(const gpu_device *, void *, const gpu_function *, const gpu_launch *,
                             void **, gpu_error *);
gpu_device *gpu_opencl_adopt(const gpu_listing *, const gpu_native *, gpu_error *);
bool gpu_opencl_holds(const gpu_device *, void *, size_t, gpu_error *);

#endif
