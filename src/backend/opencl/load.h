/* The slots `load` and `load_drivers`. The devices that they list belong to `backend`. */
#ifndef GPU_OPENCL_LOAD_H
#define GPU_OPENCL_LOAD_H

#include "backend/backend.h"

bool gpu_opencl_load_all(const gpu_backend *backend, gpu_listing *listing, gpu_error *error);

/* A source is a driver, opened through cl_khr_icd, or GPU_OPENCL_LOADER. A platform that two of
 * them give is listed once. */
bool gpu_opencl_load(const gpu_backend *backend, const char *const *sources, gpu_records *notes,
                     gpu_listing *listing, gpu_error *error);

#endif
