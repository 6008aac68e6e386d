#include "os/posix/private.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

void gpu_posix_describe(const char *name, gpu_os_system *system) {
  *system = (gpu_os_system){.name = name};
  struct utsname kernel;
  if (uname(&kernel) != 0) return;
  gpu_append(system->release, sizeof system->release, "%s", kernel.release);
  const char *processor = kernel.machine;
  gpu_append(system->processor, sizeof system->processor, "%s",
             strcmp(processor, "x86_64") == 0    ? "x86-64"
             : strcmp(processor, "aarch64") == 0 ? "arm64"
                                                 : processor);
}

bool gpu_os_device_denied(const char *path, char *group, size_t size) {
  struct stat status;
  struct group entry, *found = NULL;
  char strings[16384];
  group[0] = '\0';
  if (stat(path, &status) != 0) return false;
  getgrgid_r(status.st_gid, &entry, strings, sizeof strings, &found);
  if (found)
    gpu_append(group, size, "%s", found->gr_name);
  else
    gpu_append(group, size, "%u", (unsigned)status.st_gid);
  return access(path, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM);
}

void gpu_os_variables(void (*visit)(const char *entry, void *argument), void *argument) {
  for (char **entry = gpu_posix_environment(); entry && *entry; entry++) visit(*entry, argument);
}
