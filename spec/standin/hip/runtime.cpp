// The HIP runtime, forwarded to the CUDA driver. Values cross over by name, never by number.
#include "control.hpp"
#include "forward.hpp"

#include <cuda.h>
#include <hip/hip_runtime_api.h>

#include <array>
#include <cstring>

namespace {

struct ErrorPair {
  CUresult cuda;
  hipError_t hip;
  const char *name;
};

#define PAIR(cuda, hip)                                                                            \
  { CUDA_ERROR_##cuda, hipError##hip, "hipError" #hip }
constexpr ErrorPair error_pairs[] = {
    {CUDA_SUCCESS, hipSuccess, "hipSuccess"},
    PAIR(INVALID_VALUE, InvalidValue),
    PAIR(OUT_OF_MEMORY, OutOfMemory),
    PAIR(NOT_INITIALIZED, NotInitialized),
    PAIR(DEINITIALIZED, Deinitialized),
    PAIR(NO_DEVICE, NoDevice),
    PAIR(INVALID_DEVICE, InvalidDevice),
    PAIR(INVALID_IMAGE, InvalidImage),
    PAIR(INVALID_CONTEXT, InvalidContext),
    PAIR(NO_BINARY_FOR_GPU, NoBinaryForGpu),
    PAIR(ECC_UNCORRECTABLE, ECCNotCorrectable),
    PAIR(INVALID_HANDLE, InvalidHandle),
    PAIR(NOT_FOUND, NotFound),
    PAIR(NOT_READY, NotReady),
    PAIR(ILLEGAL_ADDRESS, IllegalAddress),
    PAIR(MISALIGNED_ADDRESS, IllegalAddress),
    PAIR(INVALID_ADDRESS_SPACE, IllegalAddress),
    PAIR(LAUNCH_OUT_OF_RESOURCES, LaunchOutOfResources),
    PAIR(LAUNCH_TIMEOUT, LaunchTimeOut),
    PAIR(ASSERT, Assert),
    PAIR(LAUNCH_FAILED, LaunchFailure),
    PAIR(ILLEGAL_INSTRUCTION, LaunchFailure),
    PAIR(HARDWARE_STACK_ERROR, LaunchFailure),
    PAIR(INVALID_PC, LaunchFailure),
    PAIR(NOT_SUPPORTED, NotSupported),
    PAIR(UNKNOWN, Unknown),
};

hipError_t translate(CUresult result) {
  for (const ErrorPair &pair : error_pairs)
    if (pair.cuda == result) return pair.hip;
  return hipErrorUnknown;
}

#undef PAIR
#define PAIR(hip, cuda)                                                                            \
  { hipDeviceAttribute##hip, CU_DEVICE_ATTRIBUTE_##cuda }
constexpr std::pair<hipDeviceAttribute_t, CUdevice_attribute> attribute_pairs[] = {
    PAIR(EccEnabled, ECC_ENABLED),
    PAIR(CanMapHostMemory, CAN_MAP_HOST_MEMORY),
    PAIR(ClockRate, CLOCK_RATE),
    PAIR(ComputeMode, COMPUTE_MODE),
    PAIR(ConcurrentKernels, CONCURRENT_KERNELS),
    PAIR(Integrated, INTEGRATED),
    PAIR(KernelExecTimeout, KERNEL_EXEC_TIMEOUT),
    PAIR(L2CacheSize, L2_CACHE_SIZE),
    PAIR(ComputeCapabilityMajor, COMPUTE_CAPABILITY_MAJOR),
    PAIR(ComputeCapabilityMinor, COMPUTE_CAPABILITY_MINOR),
    PAIR(MaxBlockDimX, MAX_BLOCK_DIM_X),
    PAIR(MaxBlockDimY, MAX_BLOCK_DIM_Y),
    PAIR(MaxBlockDimZ, MAX_BLOCK_DIM_Z),
    PAIR(MaxGridDimX, MAX_GRID_DIM_X),
    PAIR(MaxGridDimY, MAX_GRID_DIM_Y),
    PAIR(MaxGridDimZ, MAX_GRID_DIM_Z),
    PAIR(MaxThreadsPerBlock, MAX_THREADS_PER_BLOCK),
    PAIR(MaxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR),
    PAIR(MemoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH),
    PAIR(MemoryClockRate, MEMORY_CLOCK_RATE),
    PAIR(MultiprocessorCount, MULTIPROCESSOR_COUNT),
    PAIR(PciBusId, PCI_BUS_ID),
    PAIR(PciDeviceId, PCI_DEVICE_ID),
    PAIR(PciDomainID, PCI_DOMAIN_ID),
    PAIR(MaxRegistersPerBlock, MAX_REGISTERS_PER_BLOCK),
    PAIR(MaxSharedMemoryPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    PAIR(TotalConstantMemory, TOTAL_CONSTANT_MEMORY),
    PAIR(MaxTexture2DWidth, MAXIMUM_TEXTURE2D_WIDTH),
    PAIR(MaxTexture2DHeight, MAXIMUM_TEXTURE2D_HEIGHT),
    PAIR(MaxTexture3DWidth, MAXIMUM_TEXTURE3D_WIDTH),
    PAIR(MaxTexture3DHeight, MAXIMUM_TEXTURE3D_HEIGHT),
    PAIR(MaxTexture3DDepth, MAXIMUM_TEXTURE3D_DEPTH),
    PAIR(WarpSize, WARP_SIZE),
};

// What AMD's cards give a block without being asked. CUDA gives 48 KiB, and more on request.
constexpr int shared_memory_bytes = 64 << 10;

thread_local int current_device = 0;

CUresult find_context(int device, CUcontext &context) {
  static std::mutex mutex;
  static std::array<CUcontext, 64> contexts;
  std::lock_guard lock(mutex);
  CUresult result = CUDA_SUCCESS;
  if (!contexts.at(device)) result = cuInit(0);
  if (!contexts[device] && result == CUDA_SUCCESS)
    result = cuDevicePrimaryCtxRetain(&contexts[device], device);
  context = contexts[device];
  return result;
}

CUresult allow_shared_memory(CUfunction function, int bytes) {
  int fixed = 0, allowed = 0;
  CUresult result = cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  if (result == CUDA_SUCCESS)
    result =
        cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
  if (result != CUDA_SUCCESS || bytes <= allowed) return result;
  return cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            shared_memory_bytes - fixed);
}

// A code object from the real hiprtc loads, and its kernels are found, but nothing runs.
char inert_object;
template <class Handle> Handle inert() {
  return reinterpret_cast<Handle>(&inert_object);
}

bool only_compiles() {
  return text_setting("STANDIN_HIPRTC") == "real";
}

} // namespace

hipError_t on_device(const std::function<CUresult()> &body) {
  CUcontext context = nullptr;
  CUresult result = find_context(current_device, context);
  if (result == CUDA_SUCCESS) result = cuCtxPushCurrent(context);
  if (result != CUDA_SUCCESS) return translate(result);
  result = body();
  cuCtxPopCurrent(&context);
  return translate(result);
}

const char *hipGetErrorName(hipError_t error) {
  for (const ErrorPair &pair : error_pairs)
    if (pair.hip == error) return pair.name;
  return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error) {
  return hipGetErrorName(error);
}

hipError_t hipInit(unsigned flags) {
  return translate(cuInit(flags));
}

hipError_t hipRuntimeGetVersion(int *version) {
  *version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
  CUresult result = cuInit(0);
  return translate(result == CUDA_SUCCESS ? cuDeviceGetCount(count) : result);
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) {
  return translate(cuDeviceGet(device, ordinal));
}

hipError_t hipGetDevice(int *device) {
  *device = current_device;
  return hipSuccess;
}

hipError_t hipSetDevice(int ordinal) {
  hipDevice_t device = 0;
  hipError_t result = hipDeviceGet(&device, ordinal);
  if (result == hipSuccess) current_device = device;
  return result;
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) {
  char card[200] = "";
  CUresult result = cuDeviceGetName(card, sizeof card, device);
  std::snprintf(name, size, "HIP on %s", card);
  return translate(result);
}

// The identity differs from the card's, so that the two count as separate devices.
hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
  CUuuid card{};
  CUresult result = cuDeviceGetUuid(&card, device);
  for (size_t i = 0; i < sizeof uuid->bytes; i++) uuid->bytes[i] = char(~card.bytes[i]);
  return translate(result);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
  return translate(cuDeviceTotalMem(bytes, device));
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int device) {
  if (which == hipDeviceAttributeMaxSharedMemoryPerBlock) {
    *value = shared_memory_bytes;
    return hipSuccess;
  }
  if (which == hipDeviceAttributeImageSupport) {
    *value = int(setting("STANDIN_HIP_IMAGES", 1));
    return hipSuccess;
  }
  for (auto [hip, cuda] : attribute_pairs) {
    if (hip != which) continue;
    CUresult result = cuDeviceGetAttribute(value, cuda, device);
    if (result == CUDA_SUCCESS && which == hipDeviceAttributePciDomainID) *value ^= 0x100;
    return translate(result);
  }
  return hipErrorInvalidValue;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties = {};
  text_setting("STANDIN_HIP_ARCHITECTURE", "gfx906:sramecc+:xnack-")
      .copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
  return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
  FORWARD(cuMemGetInfo(free, total));
}

hipError_t hipMalloc(void **address, size_t bytes) {
  *address = nullptr;
  FORWARD(bytes ? cuMemAlloc(reinterpret_cast<CUdeviceptr *>(address), bytes) : CUDA_SUCCESS);
}

hipError_t hipFree(void *address) {
  FORWARD(cuMemFree(CUdeviceptr(address)));
}

hipError_t hipHostMalloc(void **host, size_t bytes, unsigned flags) {
  FORWARD(cuMemHostAlloc(host, bytes,
                         (flags & hipHostMallocPortable ? CU_MEMHOSTALLOC_PORTABLE : 0) |
                             (flags & hipHostMallocMapped ? CU_MEMHOSTALLOC_DEVICEMAP : 0)));
}

hipError_t hipHostFree(void *host) {
  FORWARD(cuMemFreeHost(host));
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void *from, size_t bytes, hipStream_t stream) {
  FORWARD(cuMemcpyHtoDAsync(CUdeviceptr(to), from, bytes, CUstream(stream)));
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  FORWARD(cuMemcpyDtoHAsync(to, CUdeviceptr(from), bytes, CUstream(stream)));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes,
                              hipStream_t stream) {
  FORWARD(cuMemcpyDtoDAsync(CUdeviceptr(to), CUdeviceptr(from), bytes, CUstream(stream)));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                            hipStream_t stream) {
  FORWARD(cuMemsetD8Async(CUdeviceptr(to), value, count, CUstream(stream)));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                             hipStream_t stream) {
  FORWARD(cuMemsetD16Async(CUdeviceptr(to), value, count, CUstream(stream)));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  FORWARD(cuMemsetD32Async(CUdeviceptr(to), value, count, CUstream(stream)));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  FORWARD(cuStreamCreate(reinterpret_cast<CUstream *>(stream),
                         flags & hipStreamNonBlocking ? CU_STREAM_NON_BLOCKING : 0));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  FORWARD(cuStreamDestroy(CUstream(stream)));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  FORWARD(cuStreamSynchronize(CUstream(stream)));
}

hipError_t hipStreamQuery(hipStream_t stream) {
  FORWARD(cuStreamQuery(CUstream(stream)));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  FORWARD(cuEventCreate(reinterpret_cast<CUevent *>(event),
                        flags & hipEventDisableTiming ? CU_EVENT_DISABLE_TIMING : 0));
}

hipError_t hipEventDestroy(hipEvent_t event) {
  FORWARD(cuEventDestroy(CUevent(event)));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  FORWARD(cuEventRecord(CUevent(event), CUstream(stream)));
}

hipError_t hipEventQuery(hipEvent_t event) {
  FORWARD(cuEventQuery(CUevent(event)));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  FORWARD(cuEventSynchronize(CUevent(event)));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  FORWARD(cuEventElapsedTime(milliseconds, CUevent(start), CUevent(end)));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  FORWARD(cuStreamWaitEvent(CUstream(stream), CUevent(event), flags));
}

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer) {
  return translate(cuDeviceCanAccessPeer(can, device, peer));
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  CUcontext context = nullptr;
  CUresult result = find_context(peer, context);
  FORWARD(result == CUDA_SUCCESS ? cuCtxEnablePeerAccess(context, flags) : result);
}

hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                              size_t bytes, hipStream_t stream) {
  CUcontext target = nullptr, source = nullptr;
  if (find_context(to_device, target) != CUDA_SUCCESS ||
      find_context(from_device, source) != CUDA_SUCCESS)
    return hipErrorInvalidDevice;
  FORWARD(cuMemcpyPeerAsync(CUdeviceptr(to), target, CUdeviceptr(from), source, bytes,
                            CUstream(stream)));
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags) {
  FORWARD(cuGraphCreate(reinterpret_cast<CUgraph *>(graph), flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  FORWARD(cuGraphDestroy(CUgraph(graph)));
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *dependencies, size_t count,
                                 const hipKernelNodeParams *given) {
  if (only_compiles() || given->extra) return hipErrorNotSupported;
  const dim3 &grid = given->gridDim, &block = given->blockDim;
  CUDA_KERNEL_NODE_PARAMS kernel{CUfunction(given->func),
                                 grid.x,
                                 grid.y,
                                 grid.z,
                                 block.x,
                                 block.y,
                                 block.z,
                                 given->sharedMemBytes,
                                 given->kernelParams,
                                 nullptr,
                                 nullptr,
                                 nullptr};
  return on_device([&] {
    CUresult result = allow_shared_memory(kernel.func, int(kernel.sharedMemBytes));
    if (result != CUDA_SUCCESS) return result;
    return cuGraphAddKernelNode(reinterpret_cast<CUgraphNode *>(node), CUgraph(graph),
                                reinterpret_cast<const CUgraphNode *>(dependencies), count,
                                &kernel);
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *prepared, hipGraph_t graph,
                                        unsigned long long flags) {
  FORWARD(cuGraphInstantiateWithFlags(reinterpret_cast<CUgraphExec *>(prepared), CUgraph(graph),
                                      flags));
}

hipError_t hipGraphLaunch(hipGraphExec_t prepared, hipStream_t stream) {
  FORWARD(cuGraphLaunch(CUgraphExec(prepared), CUstream(stream)));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t prepared) {
  FORWARD(cuGraphExecDestroy(CUgraphExec(prepared)));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  *module = inert<hipModule_t>();
  if (only_compiles()) return hipSuccess;
  FORWARD(cuModuleLoadData(reinterpret_cast<CUmodule *>(module), image));
}

hipError_t hipModuleUnload(hipModule_t module) {
  if (only_compiles()) return hipSuccess;
  FORWARD(cuModuleUnload(CUmodule(module)));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  *function = inert<hipFunction_t>();
  if (only_compiles()) return hipSuccess;
  FORWARD(cuModuleGetFunction(reinterpret_cast<CUfunction *>(function), CUmodule(module), name));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *bytes, hipModule_t module,
                              const char *name) {
  if (only_compiles()) return hipErrorNotSupported;
  FORWARD(
      cuModuleGetGlobal(reinterpret_cast<CUdeviceptr *>(address), bytes, CUmodule(module), name));
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute which, hipFunction_t function) {
  bool threads = which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
  if (!threads && which != HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return hipErrorNotSupported;
  *value = threads ? 1024 : 0;
  if (only_compiles()) return hipSuccess;
  FORWARD(cuFuncGetAttribute(value,
                             threads ? CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
                                     : CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                             CUfunction(function)));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
  if (only_compiles() || extra) return hipErrorNotSupported;
  // An AMD dispatch counts work-items in 32 bits along each axis.
  if ((uint64_t(grid_x) * block_x | uint64_t(grid_y) * block_y | uint64_t(grid_z) * block_z) >> 32)
    return hipErrorInvalidValue;
  return on_device([&] {
    CUresult result = allow_shared_memory(CUfunction(function), int(shared_bytes));
    if (result != CUDA_SUCCESS) return result;
    return cuLaunchKernel(CUfunction(function), grid_x, grid_y, grid_z, block_x, block_y, block_z,
                          shared_bytes, CUstream(stream), arguments, nullptr);
  });
}
