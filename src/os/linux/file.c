#include "os/posix/private.h"

const char gpu_posix_caches[] = ".cache";

struct timespec gpu_posix_modified(const struct stat *status) {
  return status->st_mtim;
}
