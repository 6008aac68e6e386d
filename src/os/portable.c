/* The calls of os.h that are built on the others, and so are the same on every system. */
#include "os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *gpu_os_library_open_any(const char *const *names, gpu_error *error) {
  void *library = gpu_os_library_open(names[0], error);
  for (int i = 1; !library && names[i]; i++) {
    gpu_error other;
    library = gpu_os_library_open(names[i], &other);
    if (!library && error->code == ENOENT && other.code != ENOENT) *error = other;
  }
  return library;
}

char *gpu_os_file_read(const char *path, size_t limit, size_t *size, gpu_error *error) {
  uint64_t length;
  FILE *file = gpu_os_file_open(path, &length, error);
  if (!file) return NULL;
  char *data = NULL;
  if (length > limit) {
    gpu_error_set(error, GPU_FILE_ERROR, "%s: larger than the limit of %zu bytes", path, limit);
    error->code = EFBIG;
  } else {
    /* Files that the kernel makes up, as under /proc, claim to be empty. */
    size_t room = length ? (size_t)length : limit < 65536 ? limit : 65536;
    data = gpu_allocate(room + 1, error);
    if (data) *size = fread(data, 1, room, file);
  }
  if (data && ferror(file)) {
    gpu_error_set(error, GPU_FILE_ERROR, "%s: %s", path, strerror(errno));
    free(data);
    data = NULL;
  }
  fclose(file);
  return data;
}

typedef struct {
  const char *pattern, *part, *star, *rest; /* `part` to `rest` is the first part with a star */
  bool (*visit)(const char *, void *);
  void *argument;
  bool stopped;
} search;

static void match(const char *name, void *argument) {
  search *glob = argument;
  size_t length = strlen(name), before = (size_t)(glob->star - glob->part);
  size_t after = (size_t)(glob->rest - glob->star) - 1;
  if (glob->stopped || length < before + after || strchr(name, '*')) return;
  if (memcmp(name, glob->part, before) != 0) return;
  if (memcmp(name + length - after, glob->star + 1, after) != 0) return;
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%.*s%s%s", (int)(glob->part - glob->pattern), glob->pattern, name,
             glob->rest);
  glob->stopped = gpu_os_glob(path, glob->visit, glob->argument);
}

bool gpu_os_glob(const char *pattern, bool (*visit)(const char *path, void *argument),
                 void *argument) {
  const char *star = strchr(pattern, '*');
  gpu_os_file_info info;
  if (!star) return gpu_os_file_stat(pattern, &info) && visit(pattern, argument);
  search glob = {pattern, star, star, star + strcspn(star, "/"), visit, argument, false};
  while (glob.part > pattern && glob.part[-1] != '/') glob.part--;
  char directory[GPU_PATH_SIZE] = "";
  gpu_append(directory, sizeof directory, "%.*s", (int)(glob.part - pattern), pattern);
  gpu_os_directory_list(directory, match, &glob);
  return glob.stopped;
}

bool gpu_os_keep_path(const char *path, void *kept) {
  if (kept) snprintf(kept, GPU_PATH_SIZE, "%s", path);
  return true;
}
