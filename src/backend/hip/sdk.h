/* Where AMD's other libraries may be. */
#ifndef GPU_HIP_SDK_H
#define GPU_HIP_SDK_H

#include "backend/backend.h"

/* The path of a file in the folder of the runtime's library. */
void gpu_hip_beside_runtime(void *runtime, const char *name, char path[GPU_PATH_SIZE]);

/* For Windows. Calls `visit` with each file of an SDK or on the library path that matches `name`,
 * until it returns true. */
bool gpu_hip_sdk_search(const char *name, bool (*visit)(const char *path, void *argument),
                        void *argument);

/* The hiprtc of this version, or else one of this major version. */
bool gpu_hip_sdk_compiler(int major, int minor, char path[GPU_PATH_SIZE]);

/* Whether a file belongs to the SDK of another major version. */
bool gpu_hip_sdk_is_other(const char *path, int major);

#endif
