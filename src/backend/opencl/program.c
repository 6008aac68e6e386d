/* Building programs, and opening their kernels. */
#include "backend/opencl/program.h"

#include "backend/opencl/check.h"

#include <string.h>

#define NAME_SIZE 1024

static void read_log(const gpu_opencl_device *own, void *program, gpu_text *log) {
  size_t size = 0;
  own->cl.clGetProgramBuildInfo(program, own->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *room = gpu_text_grow(log, size);
  if (room && size)
    own->cl.clGetProgramBuildInfo(program, own->id, CL_PROGRAM_BUILD_LOG, size, room, NULL);
  gpu_text_trim(log);
}

static bool report_parameter(const gpu_opencl_functions *cl, void *kernel, uint32_t index,
                             gpu_text *report, gpu_error *error) {
  char name[NAME_SIZE] = "", type[NAME_SIZE] = "";
  uint32_t space = 0;
  uint64_t qualifiers = 0;
  const struct {
    uint32_t what;
    size_t size;
    void *answer;
  } questions[] = {{CL_KERNEL_ARG_NAME, sizeof name - 1, name},
                   {CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type},
                   {CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space},
                   {CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers}};
  for (size_t i = 0; i < GPU_COUNT(questions); i++) {
    int32_t code = cl->clGetKernelArgInfo(kernel, index, questions[i].what, questions[i].size,
                                          questions[i].answer, NULL);
    if (!gpu_opencl_check(code, "clGetKernelArgInfo", error)) return false;
  }
  if (strstr(type, "image")) {
    uint32_t access = 0;
    cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                           NULL);
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) qualifiers |= CL_KERNEL_ARG_TYPE_CONST;
  }
  bool constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  gpu_text_format(report, "parameter\t%s\t%s\t%s\t%s\n", name, type,
                  constant || space == CL_KERNEL_ARG_ADDRESS_GLOBAL ? "global"
                  : space == CL_KERNEL_ARG_ADDRESS_LOCAL            ? "local"
                                                                    : "private",
                  constant || qualifiers & CL_KERNEL_ARG_TYPE_CONST ? "const" : "mutable");
  return true;
}

static bool report_kernel(const gpu_opencl_device *own, void *program, const char *name,
                          bool detailed, gpu_text *report, gpu_error *error) {
  int32_t code = 0;
  void *kernel = own->cl.clCreateKernel(program, name, &code);
  if (!gpu_opencl_check(code, "clCreateKernel", error)) return false;
  size_t group[3] = {0, 0, 0};
  uint32_t count = 0;
  code = own->cl.clGetKernelWorkGroupInfo(kernel, own->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                          sizeof group, group, NULL);
  if (code == 0)
    code = own->cl.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  bool ok = gpu_opencl_check(code, "asking about a kernel", error);
  gpu_text_format(report, "kernel\t%s\t%zu\t%zu\t%zu\n", name, group[0], group[1], group[2]);
  for (uint32_t i = 0; ok && i < count; i++) {
    if (detailed)
      ok = report_parameter(&own->cl, kernel, i, report, error);
    else
      gpu_text_format(report, "parameter\t\t\t\t\n");
  }
  own->cl.clReleaseKernel(kernel);
  return ok;
}

static bool report_kernels(const gpu_opencl_device *own, void *program, bool detailed,
                           gpu_text *report, gpu_error *error) {
  gpu_text names = {0};
  size_t size = 0;
  int32_t code = own->cl.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
  char *name = gpu_text_grow(&names, size);
  if (code == 0 && name && size)
    code = own->cl.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, name, NULL);
  bool ok = gpu_opencl_check(code, "clGetProgramInfo", error) && gpu_text_check(&names, error);
  while (ok && name && *name) {
    char *end = name + strcspn(name, ";"), *next = *end ? end + 1 : end;
    *end = '\0';
    ok = report_kernel(own, program, name, detailed, report, error);
    name = next;
  }
  gpu_text_free(&names);
  return ok && gpu_text_check(report, error);
}

static bool read_binary(const gpu_opencl_functions *cl, void *program, gpu_text *binary,
                        gpu_error *error) {
  size_t size = 0;
  int32_t code = cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  char *room = gpu_text_grow(binary, size);
  if (code == 0 && room)
    code = cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof room, &room, NULL);
  return gpu_opencl_check(code, "clGetProgramInfo", error) && gpu_text_check(binary, error);
}

static bool build(const gpu_opencl_device *own, void *program, const char *options,
                  gpu_compiled *compiled, gpu_error *error) {
  int32_t code = own->cl.clBuildProgram(program, 1, &own->id, options, NULL, NULL);
  read_log(own, program, &compiled->log);
  if (!gpu_text_check(&compiled->log, error)) return false;
  if (!gpu_opencl_check(code, "clBuildProgram", error)) {
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS ||
        code == CL_INVALID_BINARY)
      error->kind = GPU_COMPILE_ERROR;
    return false;
  }
  bool detailed = strstr(options, "-cl-kernel-arg-info") != NULL;
  return report_kernels(own, program, detailed, &compiled->report, error) &&
         read_binary(&own->cl, program, &compiled->binary, error);
}

bool gpu_opencl_compile(const gpu_device *device, const gpu_source *source, gpu_compiled *compiled,
                        gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  gpu_text options = {0};
  gpu_text_grow(&options, 0);
  for (int i = 0; i < source->options.count; i++)
    gpu_text_format(&options, "%s ", source->options.items[i]);
  int32_t code = 0;
  const char *text = source->text;
  void *program = own->cl.clCreateProgramWithSource(own->context, 1, &text, NULL, &code);
  bool ok = gpu_opencl_check(code, "clCreateProgramWithSource", error) &&
            gpu_text_check(&options, error) && build(own, program, options.data, compiled, error);
  if (code == 0) own->cl.clReleaseProgram(program);
  gpu_text_free(&options);
  return ok;
}

bool gpu_opencl_module_load(const gpu_device *device, const void *binary, size_t size,
                            void **module, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  const unsigned char *bytes = binary;
  int32_t code = 0;
  *module =
      own->cl.clCreateProgramWithBinary(own->context, 1, &own->id, &size, &bytes, NULL, &code);
  if (!gpu_opencl_check(code, "clCreateProgramWithBinary", error)) return false;
  code = own->cl.clBuildProgram(*module, 1, &own->id, "", NULL, NULL);
  if (code != 0) own->cl.clReleaseProgram(*module);
  return gpu_opencl_check(code, "clBuildProgram", error);
}

void gpu_opencl_module_unload(const gpu_device *device, void *module) {
  gpu_opencl_of(device)->cl.clReleaseProgram(module);
}

bool gpu_opencl_function_open(const gpu_device *device, void *module, const char *symbol,
                              gpu_function *function, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  int32_t code = 0;
  void *kernel = own->cl.clCreateKernel(module, symbol, &code);
  if (!gpu_opencl_check(code, "clCreateKernel", error)) return false;
  size_t group_size = 0;
  uint64_t shared = 0;
  code = own->cl.clGetKernelWorkGroupInfo(kernel, own->id, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof group_size, &group_size, NULL);
  if (code == 0)
    code = own->cl.clGetKernelWorkGroupInfo(kernel, own->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                            sizeof shared, &shared, NULL);
  if (code != 0) own->cl.clReleaseKernel(kernel);
  *function = (gpu_function){.handle = kernel,
                             .max_group_size = group_size,
                             .sure_group_size = group_size,
                             .static_shared = (size_t)shared};
  if (group_size == own->understated_group) function->max_group_size = device->max_group_size;
  return gpu_opencl_check(code, "clGetKernelWorkGroupInfo", error);
}

void gpu_opencl_function_close(const gpu_device *device, gpu_function *function) {
  gpu_opencl_of(device)->cl.clReleaseKernel(function->handle);
}
