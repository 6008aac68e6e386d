/* Finding libraries as the loader of glibc does, or that of musl. */
#include "os/posix/private.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__

#define BEFORE_NAME ""
#define INDEX "/etc/ld.so.cache"

/* The loader's index ends with the full path of each library, as C strings. */
static bool search_index(const char *name, gpu_os_path_visitor visit, void *argument) {
  gpu_error ignored;
  size_t size = 0, length = strlen(name) + 1;
  char *index = gpu_os_file_read(INDEX, 64 << 20, &size, &ignored);
  bool stopped = false;
  for (const char *at = index; at && !stopped; at += length) {
    at = memmem(at, size - (size_t)(at - index), name, length);
    if (!at) break;
    const char *path = at;
    while (path > index && path[-1]) path--;
    if (path[0] == '/' && at[-1] == '/') stopped = visit(path, argument);
  }
  free(index);
  return stopped;
}

static bool search_system(const char *name, gpu_os_path_visitor visit, void *argument) {
  return search_index(name, visit, argument) ||
         gpu_posix_search_folders("/usr/lib/" GPU_MULTIARCH ":/usr/lib64:/usr/lib", name, visit,
                                  argument);
}

#else

#define BEFORE_NAME "Error loading shared library "
#define INDEX "/etc/ld-musl-" GPU_SYSTEM_PROCESSOR ".path"

/* musl's index is a list of folders, which takes the place of its usual ones. */
static bool search_system(const char *name, gpu_os_path_visitor visit, void *argument) {
  gpu_error ignored;
  size_t size;
  char *folders = gpu_os_file_read(INDEX, 65536, &size, &ignored);
  bool stopped = gpu_posix_search_folders(folders ? folders : "/lib:/usr/local/lib:/usr/lib", name,
                                          visit, argument);
  free(folders);
  return stopped;
}

#endif

/* A reason about a dependency has the dependency's name in this place. */
static bool is_about(const char *reason, const char *name) {
  char start[GPU_PATH_SIZE] = "";
  gpu_append(start, sizeof start, BEFORE_NAME "%s:", name);
  return strncmp(reason, start, strlen(start)) == 0;
}

void *gpu_os_library_open(const char *name, gpu_error *error) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library) return library;
  const char *reason = gpu_posix_library_failure(name, error);
  if (is_about(reason, name) && strstr(reason, strerror(ENOENT))) error->code = ENOENT;
  char path[GPU_PATH_SIZE];
  if (gpu_os_library_find(name, path)) gpu_os_library_fits(path, error);
  return NULL;
}

void gpu_os_library_search_stamp(char *text, size_t size) {
  gpu_os_file_info index = {0};
  gpu_os_file_stat(INDEX, &index);
  const char *path = getenv("LD_LIBRARY_PATH");
  gpu_append(text, size, "%lld %s\n", (long long)index.modified, path ? path : "");
}

bool gpu_os_library_search(const char *name, gpu_os_path_visitor visit, void *argument) {
  if (strchr(name, '/')) return visit(name, argument);
  return gpu_posix_search_folders(getenv("LD_LIBRARY_PATH"), name, visit, argument) ||
         search_system(name, visit, argument);
}
