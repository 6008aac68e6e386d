// Initialization, error names, and what a device says about itself. The limits are an H100's.
#include "driver.hpp"

#include <cstring>

namespace {

__attribute__((destructor)) void report() {
  driver().ledger.write_report();
}

bool is_device(CUdevice device) {
  return device >= 0 && device < device_count();
}

struct ErrorText {
  CUresult code;
  const char *name, *text;
};

#define ERROR_TEXT(name, text)                                                                     \
  { CUDA_ERROR_##name, "CUDA_ERROR_" #name, text }
constexpr ErrorText error_texts[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR_TEXT(INVALID_VALUE, "an argument is wrong"),
    ERROR_TEXT(OUT_OF_MEMORY, "out of memory"),
    ERROR_TEXT(NOT_INITIALIZED, "the driver is not initialized"),
    ERROR_TEXT(DEINITIALIZED, "the driver is shutting down"),
    ERROR_TEXT(STUB_LIBRARY, "the driver is a stub"),
    ERROR_TEXT(DEVICE_UNAVAILABLE, "the device is busy"),
    ERROR_TEXT(NO_DEVICE, "there is no device"),
    ERROR_TEXT(INVALID_DEVICE, "there is no such device"),
    ERROR_TEXT(INVALID_IMAGE, "the binary is not valid"),
    ERROR_TEXT(INVALID_CONTEXT, "the context is not valid"),
    ERROR_TEXT(NO_BINARY_FOR_GPU, "the binary is for another device"),
    ERROR_TEXT(ECC_UNCORRECTABLE, "memory is damaged beyond correction"),
    ERROR_TEXT(INVALID_HANDLE, "the handle is not valid"),
    ERROR_TEXT(NOT_FOUND, "there is no such symbol"),
    ERROR_TEXT(NOT_READY, "the work is not finished"),
    ERROR_TEXT(ILLEGAL_ADDRESS, "a kernel used an illegal address"),
    ERROR_TEXT(LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    ERROR_TEXT(LAUNCH_TIMEOUT, "a kernel timed out"),
    ERROR_TEXT(ASSERT, "a kernel's assertion failed"),
    ERROR_TEXT(HARDWARE_STACK_ERROR, "a kernel's stack is damaged"),
    ERROR_TEXT(ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"),
    ERROR_TEXT(MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    ERROR_TEXT(LAUNCH_FAILED, "a kernel failed"),
    ERROR_TEXT(NOT_SUPPORTED, "the operation is not supported"),
    ERROR_TEXT(SYSTEM_DRIVER_MISMATCH, "the library does not match the kernel module"),
    ERROR_TEXT(UNKNOWN, "unknown error"),
};

CUresult describe(CUresult code, const char *ErrorText::*field, const char **text) {
  *text = nullptr;
  for (const ErrorText &entry : error_texts)
    if (entry.code == code) *text = entry.*field;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

Driver &driver() {
  static Driver &state = *new Driver;
  return state;
}

int device_count() {
  const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible && !*visible ? 0 : int(setting("STANDIN_CUDA_DEVICES", 1));
}

int capability() {
  return int(setting("STANDIN_CUDA_CAPABILITY", 90));
}

int driver_version() {
  return int(setting("STANDIN_CUDA_VERSION", CUDA_VERSION));
}

size_t device_memory() {
  return setting("STANDIN_CUDA_MEMORY", 2LL << 30);
}

int attribute(CUdevice_attribute which, int device) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 227 << 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return 228 << 10;
  case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return 1000000;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 2;
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
  case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return 0x41 + device;
  case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return int(setting("STANDIN_CUDA_WATCHDOG", 0));
  case CU_DEVICE_ATTRIBUTE_INTEGRATED: return int(setting("STANDIN_CUDA_INTEGRATED", 0));
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability() / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability() % 10;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH: return 131072;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT: return 65536;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH:
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT:
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH: return 16384;
  default: return 0;
  }
}

CUresult cuInit(unsigned flags) {
  ENTER(nothing);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  auto result = CUresult(setting("STANDIN_CUDA_INIT", device_count() ? 0 : CUDA_ERROR_NO_DEVICE));
  driver().initialized = result == CUDA_SUCCESS;
  return result;
}

CUresult cuDriverGetVersion(int *version) {
  *version = driver_version();
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
  return describe(code, &ErrorText::name, name);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  return describe(code, &ErrorText::text, text);
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(initialization);
  *count = device_count();
  return CUDA_SUCCESS;
}

#define ENTER_DEVICE(device)                                                                       \
  ENTER(initialization);                                                                           \
  if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER_DEVICE(ordinal);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER_DEVICE(device);
  std::snprintf(name, size, "Stand-in CUDA card %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  ENTER_DEVICE(device);
  for (int i = 0; i < 16; i++) uuid->bytes[i] = char(0x11 * i);
  uuid->bytes[15] = char(device);
  return CUDA_SUCCESS;
}

// The header gives the plain name to the second version; the driver exports both.
#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  ENTER_DEVICE(device);
  *bytes = device_memory();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  ENTER_DEVICE(device);
  if (which < 1 || which >= CU_DEVICE_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  *value = attribute(which, device);
  return CUDA_SUCCESS;
}

// NVRTC asks whichever driver it finds for a private table, to reach the driver's compile cache.
CUresult cuGetExportTable(const void **table, const CUuuid *) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}
