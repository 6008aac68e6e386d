/* Finding libraries. Given a bare name, the system's loader would try the current directory and
 * none of the package managers' folders, so it is only given paths. */
#include "os/posix/private.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Homebrew's on Arm, Homebrew's on Intel, MacPorts', and the system's. */
#define FOLDERS "/opt/homebrew/lib:/usr/local/lib:/opt/local/lib:/usr/lib"

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

bool gpu_os_library_search(const char *name, gpu_os_path_visitor visit, void *argument) {
  if (strchr(name, '/')) return visit(name, argument);
  return gpu_posix_search_folders(variable("DYLD_LIBRARY_PATH"), name, visit, argument) ||
         gpu_posix_search_folders(variable("DYLD_FALLBACK_LIBRARY_PATH"), name, visit, argument) ||
         gpu_posix_search_folders(FOLDERS, name, visit, argument);
}

void gpu_os_library_search_stamp(char *text, size_t size) {
  gpu_append(text, size, "%s\n%s\n", variable("DYLD_LIBRARY_PATH"),
             variable("DYLD_FALLBACK_LIBRARY_PATH"));
}

typedef struct {
  void *library;
  gpu_error *error;
} opening;

/* The system's own libraries open although they have no file. */
static bool try_path(const char *path, void *argument) {
  opening *state = argument;
  state->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  gpu_os_file_info info;
  if (!state->library && state->error->code == ENOENT && gpu_os_file_stat(path, &info))
    gpu_posix_library_failure(path, state->error);
  return state->library != NULL;
}

/* Drivers keep threads and exit handlers that call back, so nothing may unload the module. Apple's
 * linker has no option for that. */
static void pin_module(void) {
  static const char anchor;
  Dl_info own;
  if (dladdr(&anchor, &own))
    dlopen(own.dli_fname, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}

void *gpu_os_library_open(const char *name, gpu_error *error) {
  gpu_error failure;
  gpu_error_set(&failure, GPU_NO_DEVICE, "%s: %s", name, strerror(ENOENT));
  failure.code = ENOENT;
  opening state = {NULL, &failure};
  if (gpu_os_library_search(name, try_path, &state))
    pin_module();
  else
    *error = failure;
  return state.library;
}
