/* The memory of a module's variables. */
#ifndef GPU_CORE_VARIABLE_H
#define GPU_CORE_VARIABLE_H

#include "core/types.h"

/* A block over one of the module's variables. */
gpu_block *gpu_module_global(gpu_module *module, const char *symbol, gpu_error *error);

#endif
