#include "os/posix/private.h"

#include <fcntl.h>
#include <unistd.h>

/* Without privileges, an unnamed file can be linked only through its entry here. */
#define DESCRIPTORS "/proc/self/fd"

const char gpu_posix_caches[] = ".cache";

struct timespec gpu_posix_modified(const struct stat *status) {
  return status->st_mtim;
}

int gpu_posix_unnamed_open(const char *folder) {
  if (access(DESCRIPTORS, X_OK) != 0) return -1;
  return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
}

bool gpu_posix_unnamed_link(int descriptor, const char *path) {
  char entry[64];
  snprintf(entry, sizeof entry, DESCRIPTORS "/%d", descriptor);
  return linkat(AT_FDCWD, entry, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}
