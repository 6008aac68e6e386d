#include "os/posix/private.h"

const char gpu_posix_caches[] = "Library/Caches";

struct timespec gpu_posix_modified(const struct stat *status) {
  return status->st_mtimespec;
}
