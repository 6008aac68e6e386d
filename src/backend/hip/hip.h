/* AMD cards, through the HIP runtime and hiprtc. */
#ifndef GPU_HIP_H
#define GPU_HIP_H

#include "backend/twin/twin.h"

extern const gpu_backend gpu_hip;

/* Once the runtime is loaded: its major version, and the path of a file in its folder. */
int gpu_hip_major(void);
void gpu_hip_beside_runtime(const char *name, char path[GPU_PATH_SIZE]);

/* For Windows. Calls `visit` with each file of an SDK or on the library path that matches `name`,
 * until it returns true. */
bool gpu_hip_sdk_search(const char *name, bool (*visit)(const char *path, void *argument),
                        void *argument);
/* The hiprtc of this version, or else one of this major version. */
bool gpu_hip_sdk_compiler(int major, int minor, char path[GPU_PATH_SIZE]);
/* Whether a file belongs to the SDK of another major version. */
bool gpu_hip_sdk_is_other(const char *path, int major);

/* False when the rocBLAS behind this hipBLAS would end the process on this device. */
bool gpu_rocblas_serves(void *hipblas, const gpu_device *device, gpu_error *error);

/* The runtime's hipBLAS, as gpu_blas_load gives it. */
const gpu_twin_blas *gpu_hipblas_find(gpu_error *error);

#endif
