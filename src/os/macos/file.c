#include "os/posix/private.h"

#include <errno.h>

const char gpu_posix_caches[] = "Library/Caches";

struct timespec gpu_posix_modified(const struct stat *status) {
  return status->st_mtimespec;
}

/* macOS has no unnamed files. */

int gpu_posix_unnamed_open(const char *folder) {
  (void)folder;
  errno = ENOTSUP;
  return -1;
}

bool gpu_posix_unnamed_link(int descriptor, const char *path) {
  (void)descriptor;
  (void)path;
  errno = ENOTSUP;
  return false;
}
