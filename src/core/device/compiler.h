/* Knowing a device's compiler without loading it. */
#ifndef GPU_CORE_COMPILER_H
#define GPU_CORE_COMPILER_H

#include "core/types.h"

/* The device's compiler. The disk cache remembers it, so a warm start does not load it. */
const gpu_compiler *gpu_context_compiler(gpu_context *context, gpu_error *error);

#endif
