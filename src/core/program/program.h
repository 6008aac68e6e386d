/* Loaded programs and their kernels. */
#ifndef GPU_CORE_PROGRAM_H
#define GPU_CORE_PROGRAM_H

#include "core/types.h"

/* A module with one holder. */
gpu_module *gpu_module_load(gpu_context *context, const void *binary, size_t size,
                            gpu_error *error);

/* Unloading can wait for the device, so it is left to a time when the streams are idle. */
void gpu_module_drop(gpu_module *module);
void gpu_modules_sweep(gpu_context *context);

/* A kernel that the module owns, for the caller to describe. */
gpu_kernel *gpu_module_kernel(gpu_module *module, const char *symbol, int parameter_count,
                              gpu_error *error);

/* Without `release`, the driver is not called. */
void gpu_modules_close(gpu_context *context, bool release);

/* Frees the dropped graphs. Without `release`, the driver is not called. */
void gpu_graphs_sweep(gpu_context *context, bool release);

#endif
