/* Finding the parts of AMD's HIP SDK for Windows. The runtime comes with the display driver, so its
 * minor version is seldom the SDK's, and SDKs of several major versions may be installed. */
#include "backend/hip/sdk.h"

#include "os/machine.h"

#include <string.h>

typedef struct {
  gpu_os_path_visitor visit;
  void *argument;
} visitor;

static bool expand(const char *pattern, void *argument) {
  const visitor *caller = argument;
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s", pattern);
  for (char *slash = path; (slash = strchr(slash, '\\')) != NULL;) *slash = '/';
  return gpu_os_glob(path, caller->visit, caller->argument);
}

static bool search_below(const char *variable, const char *below, const char *name,
                         visitor *caller) {
  char path[GPU_PATH_SIZE];
  if (!gpu_os_variable(variable, path, sizeof path) || !path[0]) return false;
  gpu_append(path, sizeof path, "%s/%s", below, name);
  return expand(path, caller);
}

bool gpu_hip_sdk_search(const char *name, bool (*visit)(const char *path, void *argument),
                        void *argument) {
  visitor caller = {visit, argument};
  return search_below("HIP_PATH", "/bin", name, &caller) ||
         gpu_os_library_search(name, expand, &caller) ||
         search_below("ProgramFiles", "/AMD/ROCm/*/bin", name, &caller);
}

bool gpu_hip_sdk_compiler(int major, int minor, char path[GPU_PATH_SIZE]) {
  char exact[32], any[32];
  snprintf(exact, sizeof exact, "hiprtc%02d%02d.dll", major, minor);
  snprintf(any, sizeof any, "hiprtc%02d*.dll", major);
  return gpu_hip_sdk_search(exact, gpu_os_keep_path, path) ||
         gpu_hip_sdk_search(any, gpu_os_keep_path, path);
}

/* hipBLAS has no version in its name. hiprtc, which is in the same folder, has. */
bool gpu_hip_sdk_is_other(const char *path, int major) {
  char own[GPU_PATH_SIZE] = "", any[GPU_PATH_SIZE] = "";
  gpu_append(own, sizeof own, "%.*shiprtc%02d*.dll", gpu_folder_length(path), path, major);
  gpu_append(any, sizeof any, "%.*shiprtc0*.dll", gpu_folder_length(path), path);
  return gpu_os_glob(any, gpu_os_keep_path, NULL) && !gpu_os_glob(own, gpu_os_keep_path, NULL);
}

void gpu_hip_beside_runtime(void *runtime, const char *name, char path[GPU_PATH_SIZE]) {
  gpu_os_library_path(gpu_os_library_symbol(runtime, "hipInit"), path);
  path[gpu_folder_length(path)] = '\0';
  gpu_append(path, GPU_PATH_SIZE, "%s", name);
}
