#include "os/posix/private.h"

#include <crt_externs.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const char gpu_posix_program_place[] = "a temporary file";

/* macOS starts programs only from files. This one goes in the user's own temporary folder. */
bool gpu_posix_program_open(const void *image, size_t size, gpu_posix_program *program) {
  char *path = program->path;
  program->descriptor = -1;
  if (confstr(_CS_DARWIN_USER_TEMP_DIR, path, sizeof program->path) != 0) {
    gpu_append(path, sizeof program->path, "/gpu-probe-XXXXXX");
    program->descriptor = mkostemp(path, O_CLOEXEC);
  }
  if (program->descriptor < 0) return false;
  bool written = write(program->descriptor, image, size) == (ssize_t)size &&
                 fchmod(program->descriptor, S_IRUSR | S_IXUSR) == 0;
  return close(program->descriptor) == 0 && written;
}

void gpu_posix_program_close(const gpu_posix_program *program) {
  if (program->descriptor >= 0) unlink(program->path);
}

bool gpu_posix_pipe(int ends[2]) {
  return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
         fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

/* Process 1 adopts an orphan. */
static void watch_parent(void *unused) {
  (void)unused;
  while (getppid() != 1) gpu_os_sleep(0.25);
  kill(getpid(), SIGKILL);
}

void gpu_posix_end_with_parent(void) {
  static gpu_os_thread watcher;
  gpu_os_thread_start(&watcher, watch_parent, NULL);
}

/* A shared library cannot name `environ` itself. */
char **gpu_posix_environment(void) {
  return *_NSGetEnviron();
}

/* macOS takes no advice on the size of pages. */
void gpu_os_prefer_large_pages(void *memory, size_t bytes) {
  (void)memory;
  (void)bytes;
}
