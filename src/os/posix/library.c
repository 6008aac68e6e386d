#include "os/posix/private.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char *gpu_posix_library_failure(const char *name, gpu_error *error) {
  const char *reason = dlerror();
  if (strstr(reason, name))
    gpu_error_set(error, GPU_NO_DEVICE, "%s", reason);
  else
    gpu_error_set(error, GPU_NO_DEVICE, "%s: %s", name, reason);
  return reason;
}

void *gpu_os_library_loaded(const char *name) {
  return dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
}

void *gpu_os_library_symbol(void *library, const char *name) {
  return dlsym(library, name);
}

/* The system's own libraries on macOS have a path and no file. */
void gpu_os_library_path(const void *address, char path[GPU_PATH_SIZE]) {
  Dl_info info;
  if (!dladdr(address, &info))
    path[0] = '\0';
  else if (!realpath(info.dli_fname, path))
    snprintf(path, GPU_PATH_SIZE, "%s", info.dli_fname);
}

bool gpu_posix_search_folders(const char *folders, const char *name, gpu_os_path_visitor visit,
                              void *argument) {
  while (folders && *(folders += strspn(folders, ":\n"))) {
    char path[GPU_PATH_SIZE] = "";
    int length = (int)strcspn(folders, ":\n");
    gpu_append(path, sizeof path, "%.*s/%s", length, folders, name);
    if (visit(path, argument)) return true;
    folders += length;
  }
  return false;
}
