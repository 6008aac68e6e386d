/* Replacing a file in one step, and leaving nothing behind if the process is killed on the way.
 *
 * The new contents go into a "part" in the same folder, which is then renamed. Where the system
 * allows, the part has no name until it is complete. Its writer keeps it locked, so a later writer
 * can tell a part that was abandoned, and removes it. */
#include "os/posix/private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define PREFIX ".gpu-"
#define SUFFIX ".part"
#define ATTEMPTS 100

/* Another machine's lock may not show here, so its part must also have been still for this long. */
#define STILL_SECONDS 3600

typedef struct {
  char folder[GPU_PATH_SIZE]; /* ends with a slash */
  char own[32];               /* how the names of this machine's parts start, until it restarts */
  char path[GPU_PATH_SIZE];   /* "" while the part has no name */
  int descriptor;
} part;

static void locate(part *self, const char *target) {
  const char *slash = strrchr(target, '/');
  char boot[64] = "";
  gpu_os_boot_stamp(boot, sizeof boot);
  gpu_append(self->own, sizeof self->own, PREFIX "%.8s-", boot);
  gpu_append(self->folder, sizeof self->folder, "%.*s/", slash ? (int)(slash - target) : 1,
             slash ? target : ".");
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static void remove_if_abandoned(const char *name, void *argument) {
  const part *self = argument;
  if (!starts_with(name, PREFIX) || strcmp(strrchr(name, '.'), SUFFIX) != 0) return;
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s%s", self->folder, name);
  int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return;
  struct stat status;
  if (fstat(descriptor, &status) == 0 &&
      (starts_with(name, self->own) || status.st_mtime < time(NULL) - STILL_SECONDS) &&
      flock(descriptor, LOCK_EX | LOCK_NB) == 0)
    unlink(path);
  close(descriptor);
}

/* Listing a huge folder for each file that is saved there would take quadratic time. So beyond a
 * first half second, listings get one per cent of the time that passes. */
static void sweep(part *self) {
  static gpu_os_mutex mutex;
  static double paid_until;
  double start = gpu_os_now();
  gpu_os_lock(&mutex);
  bool due = paid_until < start + 50;
  gpu_os_unlock(&mutex);
  if (!due) return;
  gpu_os_directory_list(self->folder, remove_if_abandoned, self);
  gpu_os_lock(&mutex);
  paid_until = (paid_until > start ? paid_until : start) + 100 * (gpu_os_now() - start);
  gpu_os_unlock(&mutex);
}

/* Calls `take` with new paths for the part, until one is free. */
static bool name_part(part *self, bool (*take)(part *)) {
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    self->path[0] = '\0';
    gpu_append(self->path, sizeof self->path, "%s%s%lx-%llx" SUFFIX, self->folder, self->own,
               (long)getpid(), (unsigned long long)(gpu_os_now() * 1e9));
    if (take(self)) return true;
    if (errno != EEXIST) break;
  }
  self->path[0] = '\0';
  return false;
}

/* On a file system without locks, no part ever counts as abandoned. */
static void lock(const part *self) {
  while (flock(self->descriptor, LOCK_EX) != 0 && errno == EINTR) continue;
}

static bool create_named(part *self) {
  self->descriptor = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (self->descriptor < 0) return false;
  lock(self);
  if (access(self->path, F_OK) == 0) return true;
  /* Another writer took it for abandoned before it was locked. */
  close(self->descriptor);
  errno = EEXIST;
  return false;
}

static bool link_unnamed(part *self) {
  return gpu_posix_unnamed_link(self->descriptor, self->path);
}

static bool create(part *self) {
  self->descriptor = gpu_posix_unnamed_open(self->folder);
  if (self->descriptor < 0) return name_part(self, create_named);
  lock(self);
  return true;
}

static bool put_in_place(part *self, const char *target) {
  bool unnamed = !self->path[0];
  if (unnamed && gpu_posix_unnamed_link(self->descriptor, target)) return true;
  return (!unnamed || name_part(self, link_unnamed)) && rename(self->path, target) == 0;
}

/* The stream has a descriptor of its own, so that closing it leaves the part locked. */
static bool fill(const part *self, const char *path, gpu_os_writer write, void *argument,
                 gpu_error *error) {
  int descriptor = fcntl(self->descriptor, F_DUPFD_CLOEXEC, 0);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
  if (!file) {
    gpu_posix_file_failure(path, errno, error);
    if (descriptor >= 0) close(descriptor);
    return false;
  }
  bool ok = write(file, argument, error);
  if (ferror(file) || (ok && fflush(file) != 0)) ok = gpu_posix_file_failure(path, errno, error);
  if (fclose(file) != 0 && ok) ok = gpu_posix_file_failure(path, errno, error);
  return ok;
}

bool gpu_os_file_replace(const char *path, gpu_os_writer write, void *argument, gpu_error *error) {
  char resolved[GPU_PATH_SIZE];
  const char *target = realpath(path, resolved) ? resolved : path; /* a link stays a link */
  struct stat old;
  bool exists = stat(target, &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    return gpu_fail(error, GPU_FILE_ERROR, "%s: not a regular file", path);
  if (exists && access(target, W_OK) != 0) return gpu_posix_file_failure(path, errno, error);
  part self = {.descriptor = -1};
  locate(&self, target);
  sweep(&self);
  if (!create(&self)) return gpu_posix_file_failure(path, errno, error);
  if (exists) fchmod(self.descriptor, old.st_mode & 0777);

  bool ok = fill(&self, path, write, argument, error) &&
            (put_in_place(&self, target) || gpu_posix_file_failure(path, errno, error));
  if (!ok && self.path[0]) unlink(self.path);
  close(self.descriptor);
  return ok;
}
