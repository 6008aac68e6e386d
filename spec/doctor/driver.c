/* An OpenCL driver for Linux and Windows, which specs compile with a fault of their choice. It has
 * no compiler: every kernel does what the doctor's trial kernel does. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define pause() Sleep(1000)
#else
#include <unistd.h>
#endif

#ifndef FAULT
#define FAULT ""
#endif
#ifndef NAME
#define NAME "Stand-in device"
#endif
#ifndef PLATFORM
#define PLATFORM "Platform of " NAME
#endif
#ifndef VERSION
#define VERSION "OpenCL 1.2 stand-in"
#endif
#ifndef VENDOR
#define VENDOR 0
#endif
#ifndef LOG
#define LOG "error: the compiler back end was not found"
#endif
#ifndef TYPE
#define TYPE CL_DEVICE_TYPE_GPU
#endif

#define HAS(fault) (strcmp(FAULT, fault) == 0)
#define TEXT_ANSWER(text) answer(text, strlen(text) + 1, room, to, size)
#define ANSWER(type, ...)                                                                          \
  answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, to, size)

/* NOLINTBEGIN: the prototypes are OpenCL's, and the faults are meant. */
typedef struct {
  cl_icd_dispatch *dispatch;
  char bytes[4096];
} object;

static cl_icd_dispatch dispatch, tagged;
static object platform = {&dispatch}, device = {&dispatch}, *argument;

#ifdef DEPENDENCY
int DEPENDENCY(void);
int (*dependency)(void) = DEPENDENCY;
#endif

static void crash(void) {
  *(volatile int *)NULL = 1;
}

__attribute__((constructor)) static void start(void) {
  FILE *log = getenv("STANDIN_LOADS") ? fopen(getenv("STANDIN_LOADS"), "a") : NULL;
  if (log) fputs("x", log), fclose(log);
  if (HAS("crash-on-load")) crash();
}

static cl_int answer(const void *from, size_t bytes, size_t room, void *to, size_t *size) {
  if (to && room < bytes) return CL_INVALID_VALUE;
  if (to) memcpy(to, from, bytes);
  if (size) *size = bytes;
  return CL_SUCCESS;
}

static cl_int CL_API_CALL about_platform(void *self, cl_uint name, size_t room, void *to,
                                         size_t *size) {
  return TEXT_ANSWER(name == CL_PLATFORM_VERSION      ? VERSION
                     : name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                                      : PLATFORM);
}

static cl_int CL_API_CALL about_device(void *self, cl_uint name, size_t room, void *to,
                                       size_t *size) {
  switch (name) {
  case CL_DEVICE_NAME: return TEXT_ANSWER(NAME);
  case CL_DEVICE_VERSION: return TEXT_ANSWER(VERSION);
  case CL_DRIVER_VERSION: return TEXT_ANSWER("1.0");
  case CL_DEVICE_VENDOR_ID: return ANSWER(cl_uint, VENDOR);
  case CL_DEVICE_TYPE: return ANSWER(cl_ulong, TYPE);
  case CL_DEVICE_GLOBAL_MEM_SIZE: return ANSWER(cl_ulong, HAS("limits") ? ~0ull : 2ull << 30);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return ANSWER(cl_ulong, sizeof platform.bytes);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return ANSWER(size_t, 64);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: return ANSWER(size_t, 64, 64, 64);
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return ANSWER(cl_uint, 1024);
  case CL_DEVICE_AVAILABLE:
  case CL_DEVICE_COMPILER_AVAILABLE: return ANSWER(cl_uint, 1);
  default: return CL_INVALID_VALUE;
  }
}

static cl_int CL_API_CALL list_devices(void *self, cl_ulong type, cl_uint room, void **to,
                                       cl_uint *count) {
  if (HAS("crash-in-devices")) crash();
  if (HAS("empty")) return CL_DEVICE_NOT_FOUND;
  if (HAS("address-space") && !(getenv("NEOReadDebugKeys") && getenv("OverrideGpuAddressSpace")))
    return CL_DEVICE_NOT_FOUND;
  if (to && !HAS("no-handles")) *to = &device;
  if (count) *count = 1;
  return CL_SUCCESS;
}

/* Calls that only make an object or succeed ignore their arguments, as 64-bit conventions allow. */
static void *make(void) {
  object *made = calloc(1, sizeof *made);
  made->dispatch = &dispatch;
  return made;
}

static cl_int succeed(void) {
  return CL_SUCCESS;
}

static void *make_context(void *a, cl_uint b, void *c, void *d, void *e, cl_int *code) {
  *code = HAS("context") ? CL_DEVICE_NOT_AVAILABLE : CL_SUCCESS;
  return make();
}

/* Touches each page of a large frame, from the top down, as a compiler that recurses would. */
static __attribute__((noinline)) void use_stack(void) {
  volatile char frame[4 << 20];
  for (size_t at = sizeof frame; at > 0; at -= 1024) frame[at - 1] = 1;
}

static cl_int build(void) {
  if (HAS("deep-build")) use_stack();
  if (HAS("crash-in-build")) crash();
  return HAS("build") ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

static cl_int build_log(void *a, void *b, cl_uint name, size_t room, void *to, size_t *size) {
  return TEXT_ANSWER(HAS("build") ? LOG : "");
}

static cl_int about_program(void *self, cl_uint name, size_t room, void *to, size_t *size) {
  if (name == CL_PROGRAM_BINARY_SIZES) return ANSWER(size_t, 1);
  return name == CL_PROGRAM_BINARIES ? CL_SUCCESS : TEXT_ANSWER("");
}

static cl_int set_argument(void *kernel, cl_uint index, size_t size, object **value) {
  argument = *value;
  return CL_SUCCESS;
}

static cl_int run(void *queue, void *kernel, cl_uint dimensions, void *offset, size_t *size) {
  for (size_t i = 0; i < *size; i++)
    ((int *)argument->bytes)[i] = ((int *)argument->bytes)[i] * 3 + (HAS("result") ? 0 : (int)i);
  return CL_SUCCESS;
}

static cl_int upload(void *queue, object *to, cl_bool wait, size_t at, size_t size, void *from) {
  memcpy(to->bytes + at, from, size);
  return CL_SUCCESS;
}

static cl_int download(void *queue, object *from, cl_bool wait, size_t at, size_t size, void *to) {
  memcpy(to, from->bytes + at, size);
  return CL_SUCCESS;
}

static void *map(void *queue, object *memory) {
  return memory->bytes;
}

#define FUNCTIONS(X)                                                                               \
  X(clGetPlatformInfo, about_platform);                                                            \
  X(clGetDeviceIDs, list_devices);                                                                 \
  X(clGetDeviceInfo, about_device);                                                                \
  X(clCreateContext, make_context);                                                                \
  X(clCreateCommandQueue, make);                                                                   \
  X(clCreateBuffer, make);                                                                         \
  X(clCreateProgramWithSource, make);                                                              \
  X(clCreateProgramWithBinary, make);                                                              \
  X(clCreateKernel, make);                                                                         \
  X(clBuildProgram, build);                                                                        \
  X(clGetProgramBuildInfo, build_log);                                                             \
  X(clGetProgramInfo, about_program);                                                              \
  X(clSetKernelArg, set_argument);                                                                 \
  X(clEnqueueNDRangeKernel, run);                                                                  \
  X(clEnqueueWriteBuffer, upload);                                                                 \
  X(clEnqueueReadBuffer, download);                                                                \
  X(clEnqueueMapBuffer, map)

static void *function_for_platform(void *self, const char *wanted) {
#define FIND(name, function)                                                                       \
  if (strcmp(wanted, #name) == 0) return (void *)function
  FUNCTIONS(FIND);
  return (void *)succeed;
}

static void misbehave(void) {
  if (HAS("crash")) crash();
  if (HAS("exit")) exit(0);
  if (HAS("print")) puts("\nend\nhello from the driver"), fflush(stdout);
  while (HAS("flood")) puts("hello from the driver");
  while (HAS("hang")) pause();
  if (!HAS("conflict")) return;
  const char *first = getenv("STANDIN_FIRST");
  if (first && strcmp(first, NAME) != 0) fputs("option registered twice\n", stderr), abort();
  putenv("STANDIN_FIRST=" NAME);
}

static cl_int CL_API_CALL list_platforms(cl_uint room, void **to, cl_uint *count) {
  misbehave();
  for (size_t i = 0; i < sizeof dispatch / sizeof(void *); i++)
    ((void **)&dispatch)[i] = HAS("holes") ? NULL : (void *)succeed;
#define FILL(name, function) dispatch.name = (void *)function
  FUNCTIONS(FILL);
  if (HAS("icd2")) {
    tagged.clGetPlatformIDs = (void *)0x4F50454E434C3331;
    platform.dispatch = device.dispatch = &tagged;
  }
  if (to) *to = HAS("wild") ? (void *)8 : &platform;
  if (count) *count = HAS("count") ? 4000000000u : 1;
  return CL_SUCCESS;
}

void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void *)list_platforms;
  if (strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0)
    return (void *)function_for_platform;
  return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)about_platform : NULL;
}
/* NOLINTEND */
