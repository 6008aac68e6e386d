/* Loaded programs and their kernels. */
#ifndef GPU_CORE_PROGRAM_H
#define GPU_CORE_PROGRAM_H

#include "base/element.h"
#include "core/memory/pool.h"

typedef enum {
  GPU_PARAMETER_SCALAR,
  GPU_PARAMETER_VECTOR,
  GPU_PARAMETER_BOOLEAN,
  GPU_PARAMETER_STRUCT,
  GPU_PARAMETER_POINTER,
  GPU_PARAMETER_LOCAL
} gpu_parameter_kind;

typedef struct {
  gpu_parameter_kind kind;
  gpu_type type; /* GPU_TYPE_COUNT where any will do */
  int lanes;
  size_t size, alignment; /* of the value, or of what is pointed to */
  bool writable;
  char name[64];
} gpu_parameter;

typedef struct gpu_kernel {
  gpu_module *module;
  gpu_function function;
  char name[128];
  bool translated;   /* OpenCL C on CUDA or HIP */
  bool whole_groups; /* CUDA C++: the size is rounded up */
  bool cooperative;  /* has shared memory or barriers */
  bool grouped;      /* asks about its group */
  size_t group[3];   /* as declared in the source, or zeros */
  uint64_t noted;    /* one more than the context's epoch that has its name */
  uint64_t tag;      /* how a Lua kernel signs the status record */
  char *sites;       /* its templates, each ended by a NUL; the kernel owns them */
  size_t sites_size;
  int status, seed, draw; /* the arguments, from 1, that core fills in; or 0 */
  bool prints;            /* through the status record */
  bool silent;            /* it is known not to call printf */
  struct gpu_kernel *next;
  int count;
  gpu_parameter parameters[];
} gpu_kernel;

struct gpu_module {
  gpu_context *context;
  void *handle;
  size_t holders;
  bool has_variables; /* that a buffer has reached */
  gpu_kernel *kernels;
  gpu_module *next;
};

/* A module with one holder. */
gpu_module *gpu_module_load(gpu_context *context, const void *binary, size_t size,
                            gpu_error *error);

/* Unloading can wait for the device, so it is left to a time when the streams are idle. */
void gpu_module_drop(gpu_module *module);
void gpu_modules_sweep(gpu_context *context);

/* A kernel that the module owns, for the caller to describe. */
gpu_kernel *gpu_module_kernel(gpu_module *module, const char *symbol, int parameter_count,
                              gpu_error *error);

/* A block over one of the module's variables. */
gpu_block *gpu_module_global(gpu_module *module, const char *symbol, gpu_error *error);

/* Without `release`, the driver is not called. */
void gpu_modules_close(gpu_context *context, bool release);

#endif
