/* What the doctor learns from a backend: in the probe, or in this process where that cannot run. */
#ifndef GPU_BACKEND_INSPECT_H
#define GPU_BACKEND_INSPECT_H

#include "backend/backend.h"
#include "base/record.h"

/* Records how loading went, and each device. `failure` counts only when there is no device. */
void gpu_inspect_listing(const gpu_listing *listing, const gpu_error *failure,
                         gpu_records *records);

/* Compiles and runs a small kernel. The last step recorded is the one that failed, or "done". */
void gpu_inspect_device(gpu_device *device, bool (*open)(gpu_device *, gpu_error *),
                        gpu_records *records);

/* Records an optional library: its file, or with a NULL `path` why it cannot be used. */
void gpu_inspect_library(const char *name, const char *path, const gpu_error *failure,
                         gpu_records *records);

/* The same for each of a backend's numerical libraries, if its listing has a device. */
void gpu_inspect_blas(const gpu_listing *listing, gpu_records *records);

/* The variables that hide devices from a program. Ends with NULL. */
extern const char *const gpu_masking_variables[];

#endif
