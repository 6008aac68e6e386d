/* OpenCL's drivers: where they are registered. */
#ifndef GPU_OPENCL_DRIVERS_H
#define GPU_OPENCL_DRIVERS_H

#include "backend/backend.h"

#define GPU_MAX_DRIVERS 32

#ifdef _WIN32
#define GPU_OPENCL_LOADER "OpenCL.dll"
#elif defined(__APPLE__)
/* It holds Apple's own OpenCL 1.2 driver, and loads no other. Registered ones are opened directly.
 */
#define GPU_OPENCL_LOADER "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define GPU_OPENCL_LOADER "libOpenCL.so.1"
#endif

typedef struct {
  char name[1024];  /* the library, by path or by name; "" when the registration names none */
  char source[512]; /* the file, key or variable that names it */
  /* NULL for a driver in use; otherwise "overridden", "disabled" or "other-view". */
  const char *unused;
} gpu_opencl_driver;

typedef struct {
  gpu_opencl_driver items[GPU_MAX_DRIVERS];
  int count;
} gpu_opencl_drivers;

/* Adds the registered drivers, each once. With `unused`, those that a loader passes over follow. */
void gpu_opencl_scan(gpu_opencl_drivers *drivers, bool unused);

#endif
