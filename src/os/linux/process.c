#include "os/posix/private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EXECUTABLE_MEMORY 0x10u /* MFD_EXEC, which kernels before 6.3 refuse */

const char gpu_posix_program_place[] = "memory";

bool gpu_posix_program_open(const void *image, size_t size, gpu_posix_program *program) {
  int descriptor = memfd_create("gpu-probe", MFD_CLOEXEC | EXECUTABLE_MEMORY);
  if (descriptor < 0) descriptor = memfd_create("gpu-probe", MFD_CLOEXEC);
  program->descriptor = descriptor = gpu_posix_above_standard(descriptor);
  if (descriptor < 0 || write(descriptor, image, size) != (ssize_t)size) return false;
  snprintf(program->path, sizeof program->path, "/proc/self/fd/%d", descriptor);
  return true;
}

void gpu_posix_program_close(const gpu_posix_program *program) {
  if (program->descriptor >= 0) close(program->descriptor);
}

bool gpu_posix_pipe(int ends[2]) {
  return pipe2(ends, O_CLOEXEC) == 0;
}

void gpu_posix_end_with_parent(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

char **gpu_posix_environment(void) {
  return environ;
}

void gpu_os_prefer_large_pages(void *memory, size_t bytes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = (page - (uintptr_t)memory % page) % page;
  if (bytes > skipped)
    madvise((char *)memory + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}
