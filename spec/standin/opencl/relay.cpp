// An OpenCL driver that passes every call to PoCL, counting objects and failing the chosen call.
// Every object starts with a pointer to its driver's dispatch table, and the loader calls through
// that. So the relay points each object that PoCL hands out at a table of its own.
#include "control.hpp"
#include "library.hpp"
#include "opencl/sharing.hpp"

#include <CL/cl_icd.h>

#include <cstring>
#include <tuple>
#include <utility>

namespace {

Ledger &ledger = *new Ledger("STANDIN_OPENCL",
                             {"contexts", "queues", "buffers", "programs", "kernels", "events"});
cl_icd_dispatch real, relay;
decltype(real.clEnqueueNDRangeKernel) real_launch; // where a vendor's habits stand in `real`

__attribute__((destructor)) void report() {
  ledger.write_report();
}

template <class Handle> constexpr const char *kind = nullptr;
template <> constexpr const char *kind<cl_context> = "contexts";
template <> constexpr const char *kind<cl_command_queue> = "queues";
template <> constexpr const char *kind<cl_mem> = "buffers";
template <> constexpr const char *kind<cl_program> = "programs";
template <> constexpr const char *kind<cl_kernel> = "kernels";
template <> constexpr const char *kind<cl_event> = "events";

void redirect(void *object) {
  *static_cast<const cl_icd_dispatch **>(object) = &relay;
}

template <class Handle> void adopt(Handle handle) {
  if constexpr (kind<Handle> != nullptr) {
    if (!handle) return;
    redirect(handle);
    ledger.count(kind<Handle>, 1);
  }
}

template <class Argument> void adopt_if_event(Argument argument) {
  if constexpr (std::is_same_v<Argument, cl_event *>)
    if (argument) adopt(*argument);
}

// A call gives its status, or gives an object and takes a last argument for the status.
template <auto entry, class Result, class... Arguments>
void make_fallible(Result (*&slot)(Arguments...), const char *call_name) {
  static const char *name = call_name;
  slot = [](Arguments... arguments) -> Result {
    auto failure = cl_int(setting("STANDIN_OPENCL_FAIL_WITH", CL_OUT_OF_HOST_MEMORY));
    constexpr bool gives_status = std::is_same_v<Result, cl_int>;
    if (!ledger.call(name, true)) {
      if constexpr (gives_status) {
        return failure;
      } else {
        cl_int *status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
        if (status) *status = failure;
        return nullptr;
      }
    }
    Result result = (real.*entry)(arguments...);
    adopt(result);
    if (gives_status ? result == Result{} : result != Result{}) (adopt_if_event(arguments), ...);
    return result;
  };
}

template <auto entry, int change, class Handle> cl_int count_reference(Handle handle) {
  cl_int status = (real.*entry)(handle);
  if (status == CL_SUCCESS) ledger.count(kind<Handle>, change);
  return status;
}

cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                    cl_device_id *devices, cl_uint *count) {
  cl_uint found = 0;
  cl_int status = real.clGetDeviceIDs(platform, type, room, devices, &found);
  for (cl_uint i = 0; status == CL_SUCCESS && devices && i < found && i < room; i++)
    redirect(devices[i]);
  if (count) *count = found;
  return status;
}

bool imitates(const char *vendor) {
  return text_setting("STANDIN_OPENCL_HABITS") == vendor;
}

cl_int about_device(cl_device_id device, cl_device_info name, size_t room, void *to, size_t *size) {
  cl_int status = real.clGetDeviceInfo(device, name, room, to, size);
  if (status != CL_SUCCESS || !to) return status;
  if (name == CL_DEVICE_VENDOR_ID) *static_cast<cl_uint *>(to) = imitates("amd") ? 0x1002 : 0x10de;
  if (name == CL_DEVICE_TYPE) *static_cast<cl_device_type *>(to) = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) *static_cast<size_t *>(to) = 1024;
  return status;
}

cl_int about_kernel(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                    size_t room, void *to, size_t *size) {
  cl_int status = real.clGetKernelWorkGroupInfo(kernel, device, name, room, to, size);
  if (status == CL_SUCCESS && to && name == CL_KERNEL_WORK_GROUP_SIZE)
    *static_cast<size_t *>(to) = 256;
  return status;
}

// Of a dimension with over 2^30 items, only the first and the last group run, to save time.
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
              const size_t *size, const size_t *group, cl_uint waits, const cl_event *after,
              cl_event *event) {
  size_t first[3] = {}, last[3] = {}, count[3] = {}, items = 1;
  bool shortened = false;
  for (cl_uint d = 0; d < dimensions; d++) {
    count[d] = imitates("amd") ? uint32_t(size[d]) : size[d];
    if (group && count[d] != size[d]) return CL_INVALID_GLOBAL_WORK_SIZE;
    size_t width = group ? group[d] : 1;
    items *= width;
    first[d] = last[d] = offset ? offset[d] : 0;
    if (count[d] <= 1 << 30) continue;
    if (count[d] % width != 0) return CL_INVALID_WORK_GROUP_SIZE;
    last[d] += count[d] - width;
    count[d] = width;
    shortened = true;
  }
  if (items > size_t(setting("STANDIN_OPENCL_GROUP", 1024))) return CL_OUT_OF_RESOURCES;
  if (shortened) real_launch(queue, kernel, dimensions, first, count, group, waits, after, nullptr);
  return real_launch(queue, kernel, dimensions, last, count, group, waits, after, event);
}

#define FALLIBLE(name) make_fallible<&cl_icd_dispatch::name>(relay.name, #name)
#define COUNTED(Object)                                                                            \
  relay.clRetain##Object = count_reference<&cl_icd_dispatch::clRetain##Object, 1>;                 \
  relay.clRelease##Object = count_reference<&cl_icd_dispatch::clRelease##Object, -1>

void fill_table() {
  relay = real;
  relay.clGetDeviceIDs = list_devices;
  if (imitates("amd") || imitates("nvidia")) {
    relay.clGetDeviceInfo = about_device;
    relay.clGetKernelWorkGroupInfo = about_kernel;
    real_launch = std::exchange(real.clEnqueueNDRangeKernel, launch);
  }
  FALLIBLE(clCreateContext);
  FALLIBLE(clCreateCommandQueue);
  FALLIBLE(clCreateBuffer);
  FALLIBLE(clCreateImage);
  FALLIBLE(clEnqueueCopyBufferToImage);
  FALLIBLE(clEnqueueCopyImageToBuffer);
  FALLIBLE(clCreateSubBuffer);
  FALLIBLE(clCreateProgramWithSource);
  FALLIBLE(clCreateProgramWithBinary);
  FALLIBLE(clBuildProgram);
  FALLIBLE(clGetProgramInfo);
  FALLIBLE(clCreateKernel);
  FALLIBLE(clSetKernelArg);
  FALLIBLE(clEnqueueReadBuffer);
  FALLIBLE(clEnqueueWriteBuffer);
  FALLIBLE(clEnqueueCopyBuffer);
  FALLIBLE(clEnqueueFillBuffer);
  FALLIBLE(clEnqueueMapBuffer);
  FALLIBLE(clEnqueueNDRangeKernel);
  FALLIBLE(clEnqueueMarkerWithWaitList);
  FALLIBLE(clEnqueueBarrierWithWaitList);
  COUNTED(Context);
  COUNTED(CommandQueue);
  COUNTED(MemObject);
  COUNTED(Program);
  COUNTED(Kernel);
  COUNTED(Event);
  if (setting("STANDIN_OPENCL_DRAWS", 0)) sharing::add_to(relay);
}

cl_platform_id open_platform() {
  void *library = open_real(text_setting("STANDIN_OPENCL_DRIVER", "libpocl.so.2").c_str());
  auto find =
      reinterpret_cast<void *(*)(const char *)>(dlsym(library, "clGetExtensionFunctionAddress"));
  auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list(1, &platform, nullptr) != CL_SUCCESS) return nullptr;
  real = **reinterpret_cast<const cl_icd_dispatch **>(platform);
  fill_table();
  redirect(platform);
  return platform;
}

} // namespace

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  static cl_platform_id platform = open_platform();
  if (platforms && room > 0) *platforms = platform;
  if (count) *count = platform != nullptr;
  return platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *needed) {
  return real.clGetPlatformInfo(platform, name, size, value, needed);
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
    return reinterpret_cast<void *>(clIcdGetPlatformIDsKHR);
  return std::strcmp(name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void *>(clGetPlatformInfo)
                                                     : nullptr;
}
