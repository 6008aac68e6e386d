// Modules, their kernels and variables, and launches.
#include "driver.hpp"
#include "image.hpp"

struct CUfunc_st {
  CUmodule module;
  const ptx::Function *kernel;
  size_t static_shared, dynamic_shared_limit;
};

struct CUmod_st {
  CUcontext context = nullptr;
  ptx::Module code;
  std::map<std::string, CUfunc_st> kernels;
};

namespace {

auto &modules = *new std::map<CUmodule, std::unique_ptr<CUmod_st>>;
auto &functions = *new std::set<CUfunction>;

size_t limit(CUdevice_attribute which) {
  return attribute(which, 0);
}

// A cubin runs on cards of its own major architecture that are at least as new.
bool fits_device(const std::string &ptx) {
  const std::string mark = ".target sm_";
  size_t start = ptx.find(mark);
  if (start == std::string::npos) return false;
  long target = std::strtol(ptx.c_str() + start + mark.size(), nullptr, 10);
  return target / 10 == capability() / 10 && target <= capability();
}

CUresult to_result(ptx::Fault fault) {
  switch (fault) {
  case ptx::Fault::address: return CUDA_ERROR_ILLEGAL_ADDRESS;
  case ptx::Fault::alignment: return CUDA_ERROR_MISALIGNED_ADDRESS;
  case ptx::Fault::trap: return CUDA_ERROR_LAUNCH_FAILED;
  case ptx::Fault::assertion: return CUDA_ERROR_ASSERT;
  case ptx::Fault::instruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
  default: return CUDA_SUCCESS;
  }
}

bool within_limits(const ptx::Launch &launch) {
  for (int axis = 0; axis < 3; axis++) {
    if (launch.grid[axis] == 0 || launch.block[axis] == 0 ||
        launch.grid[axis] > limit(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis)) ||
        launch.block[axis] > limit(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis)))
      return false;
  }
  return launch.block[0] * launch.block[1] * launch.block[2] <= launch.kernel->max_threads;
}

// Arguments come one pointer each, or already packed in a block that `extra` describes.
bool gather_arguments(ptx::Launch &launch, void **arguments, void **extra) {
  const auto &parameters = launch.kernel->parameters;
  launch.parameters.resize(launch.kernel->parameter_bytes);
  if (arguments && extra) return false;
  if (arguments) {
    for (size_t i = 0; i < parameters.size(); i++)
      std::memcpy(&launch.parameters[parameters[i].offset], arguments[i], parameters[i].size);
    return true;
  }
  const void *block = nullptr;
  size_t size = 0;
  for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (uintptr_t(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) block = extra[1];
    if (uintptr_t(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) size = *(size_t *)extra[1];
  }
  if (size != launch.parameters.size() || (size > 0 && !block)) return false;
  if (size > 0) std::memcpy(launch.parameters.data(), block, size);
  return true;
}

void execute(ptx::Launch &launch, CUcontext context, CUresult planned_fault) {
  launch.abandon = &context->abandon;
  launch.find = [context](uint64_t address) {
    std::lock_guard lock(driver().mutex);
    const Allocation *found = find_allocation(address, 1);
    bool mapped = found && (found->context == context || found->owner == Owner::host);
    return mapped ? found->range : ptx::Range{};
  };
  CUresult result = planned_fault != CUDA_SUCCESS ? planned_fault : to_result(ptx::run(launch));
  std::lock_guard lock(driver().mutex);
  context->printed += launch.printed;
  if (result == CUDA_SUCCESS || context->fault != CUDA_SUCCESS) return;
  context->fault = result;
  context->abandon = true;
}

} // namespace

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
  ENTER_FALLIBLE(healthy_context);
  auto attachment = find_attachment(static_cast<const char *>(image));
  if (!attachment || attachment->compiler_major > driver_version() / 1000)
    return CUDA_ERROR_INVALID_IMAGE;
  if (!fits_device(attachment->ptx)) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  call.finish_context(); // as a card may
  CUmodule module = *handle = new CUmod_st;
  modules[module].reset(module);
  module->context = call.context;
  ptx::parse(attachment->ptx, module->code,
             [&](size_t bytes) { return allocate(bytes, Owner::module, call.context); });
  for (const ptx::Function &kernel : module->code.functions) {
    if (!kernel.kernel) continue;
    size_t shared = module->code.static_shared_bytes(kernel);
    size_t room = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) - shared;
    functions.insert(&(module->kernels[kernel.name] = {module, &kernel, shared, room}));
  }
  driver().ledger.count("modules", 1);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(context);
  CUresult fault = call.finish_context();
  if (!modules.count(module) || module->context != call.context) return CUDA_ERROR_INVALID_HANDLE;
  for (auto &[name, function] : module->kernels) functions.erase(&function);
  for (const auto &[name, range] : module->code.variables) release(range.address);
  modules.erase(module);
  driver().ledger.count("modules", -1);
  return fault;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER_FALLIBLE(healthy_context);
  if (!modules.count(module)) return CUDA_ERROR_INVALID_HANDLE;
  if (!module->kernels.count(name)) return CUDA_ERROR_NOT_FOUND;
  *function = &module->kernels[name];
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  ENTER_FALLIBLE(healthy_context);
  if (!modules.count(module)) return CUDA_ERROR_INVALID_HANDLE;
  auto variable = module->code.variables.find(name);
  if (variable == module->code.variables.end()) return CUDA_ERROR_NOT_FOUND;
  if (address) *address = variable->second.address;
  if (bytes) *bytes = variable->second.size;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  ENTER(healthy_context);
  if (!functions.count(function)) return CUDA_ERROR_INVALID_HANDLE;
  switch (which) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = int(function->kernel->max_threads); break;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = int(function->static_shared); break;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    *value = int(function->dynamic_shared_limit);
    break;
  default: return CUDA_ERROR_NOT_SUPPORTED;
  }
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  ENTER_FALLIBLE(healthy_context);
  if (!functions.count(function)) return CUDA_ERROR_INVALID_HANDLE;
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_NOT_SUPPORTED;
  size_t total = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  if (value < 0 || function->static_shared + value > total) return CUDA_ERROR_INVALID_VALUE;
  function->dynamic_shared_limit = value;
  return CUDA_SUCCESS;
}

CUresult prepare_launch(const Call &call, const CUDA_KERNEL_NODE_PARAMS &kernel, Work &work) {
  CUfunction function = kernel.func;
  if (!functions.count(function) || function->module->context != call.context)
    return CUDA_ERROR_INVALID_HANDLE;
  ptx::Launch launch;
  launch.module = &function->module->code;
  launch.kernel = function->kernel;
  launch.grid = {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ};
  launch.block = {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ};
  launch.dynamic_shared_bytes = kernel.sharedMemBytes;
  if (!within_limits(launch) || kernel.sharedMemBytes > function->dynamic_shared_limit ||
      !gather_arguments(launch, kernel.kernelParams, kernel.extra))
    return CUDA_ERROR_INVALID_VALUE;
  static long long launches = 0;
  bool dies = ++launches == setting("STANDIN_CUDA_FAULT_AT", 1);
  auto fault = CUresult(dies ? setting("STANDIN_CUDA_FAULT", 0) : 0);
  work = [launch = std::move(launch), context = call.context, fault]() mutable {
    execute(launch, context, fault);
  };
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream handle, void **arguments, void **extra) {
  ENTER_FALLIBLE(healthy_context);
  auto stream = call.find_stream(handle);
  if (!stream) return CUDA_ERROR_INVALID_HANDLE;
  Work work;
  CUresult result = prepare_launch(call,
                                   {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                    shared_bytes, arguments, extra, nullptr, nullptr},
                                   work);
  if (result != CUDA_SUCCESS) return result;
  flush_printed(call.context);
  submit(stream, std::move(work));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
  if (config->numAttrs != 0) return CUDA_ERROR_NOT_SUPPORTED;
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                        config->blockDimX, config->blockDimY, config->blockDimZ,
                        config->sharedMemBytes, config->hStream, arguments, extra);
}
