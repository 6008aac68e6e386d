// Compiles only if the declarations of NVML agree with nvml.h.
#include "backend/cuda/nvml.h"
#include "same_call.hpp"

#include <nvml.h>

#define FIELD(name) CHECK_FIELD(gpu_nvml_pci, name, nvmlPciInfo_t, name)
FIELD(domain)
FIELD(bus)
FIELD(device)
static_assert(sizeof(gpu_nvml_pci) == sizeof(nvmlPciInfo_t));

// Those checks let our struct stand for the real one.
#define gpu_nvml_pci nvmlPciInfo_t
#define FUNCTION(name, parameters) CHECK_FUNCTION(int, name, parameters)

GPU_NVML_CONSTANTS(CHECK_CONSTANT)
GPU_NVML_FUNCTIONS(FUNCTION)
