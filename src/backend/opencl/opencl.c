/* Contexts, and the table of functions. */
#include "backend/opencl/opencl.h"

#include "backend/opencl/adopt.h"
#include "backend/opencl/check.h"
#include "backend/opencl/clblast.h"
#include "backend/opencl/device.h"
#include "backend/opencl/image.h"
#include "backend/opencl/launch.h"
#include "backend/opencl/load.h"
#include "backend/opencl/memory.h"
#include "backend/opencl/program.h"
#include "backend/opencl/sharing.h"
#include "backend/opencl/stream.h"

static bool open_device(gpu_device *device, gpu_error *error) {
  gpu_opencl_device *own = device->native;
  intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)own->platform, 0};
  int32_t code = 0;
  own->context = own->cl.clCreateContext(properties, 1, &own->id, NULL, NULL, &code);
  return gpu_opencl_check(code, "clCreateContext", error);
}

static bool free_memory(const gpu_device *device, uint64_t *bytes) {
  (void)device;
  *bytes = 0;
  return false;
}

static bool load(gpu_listing *listing, gpu_error *error) {
  return gpu_opencl_load_all(&gpu_opencl, listing, error);
}

static bool load_drivers(const char *const *sources, gpu_records *notes, gpu_listing *listing,
                         gpu_error *error) {
  return gpu_opencl_load(&gpu_opencl, sources, notes, listing, error);
}

const gpu_backend gpu_opencl = {.name = "opencl",
                                .has = {.wide_fills = true, .opencl_c = true},
                                .load = load,
                                .load_drivers = load_drivers,
                                .properties = gpu_opencl_properties,
                                .find_compiler = gpu_opencl_find_compiler,
                                .open = open_device,
                                .free_memory = free_memory,
                                .allocate = gpu_opencl_allocate,
                                .release = gpu_opencl_release,
                                .upload = gpu_opencl_upload,
                                .download = gpu_opencl_download,
                                .copy = gpu_opencl_copy,
                                .fill = gpu_opencl_fill,
                                .stream_create = gpu_opencl_stream_create,
                                .stream_destroy = gpu_opencl_stream_destroy,
                                .stream_finish = gpu_opencl_stream_finish,
                                .stream_wait = gpu_opencl_stream_wait,
                                .event_elapsed = gpu_opencl_event_elapsed,
                                .event_record = gpu_opencl_event_record,
                                .event_poll = gpu_opencl_event_poll,
                                .event_destroy = gpu_opencl_event_destroy,
                                .compile = gpu_opencl_compile,
                                .module_load = gpu_opencl_module_load,
                                .module_unload = gpu_opencl_module_unload,
                                .function_open = gpu_opencl_function_open,
                                .function_close = gpu_opencl_function_close,
                                .launch = gpu_opencl_launch,
                                .launch_timed = gpu_opencl_launch_timed,
                                .image_create = gpu_opencl_image_create,
                                .image_destroy = gpu_opencl_image_destroy,
                                .image_copy = gpu_opencl_image_copy,
                                .sampler_create = gpu_opencl_sampler_create,
                                .sampler_destroy = gpu_opencl_sampler_destroy,
                                .gl_adopt = gpu_opencl_gl_adopt,
                                .gl_register = gpu_opencl_gl_register,
                                .gl_unregister = gpu_opencl_gl_unregister,
                                .gl_copy = gpu_opencl_gl_copy,
                                .disown = gpu_opencl_disown,
                                .adopt = gpu_opencl_adopt,
                                .holds = gpu_opencl_holds,
                                .matmul = gpu_opencl_matmul,
                                .blas_name = "CLBlast",
                                .find_blas = gpu_opencl_find_blas,
                                .slice = gpu_opencl_slice};
