// How a call of HIP becomes one of the CUDA driver.
#pragma once

#include <cuda.h>
#include <hip/hip_runtime_api.h>

#include <functional>

// HIP has no contexts, so the caller's current CUDA context is left as it was.
hipError_t on_device(const std::function<CUresult()> &body);

#define FORWARD(call) return on_device([&] { return call; })
