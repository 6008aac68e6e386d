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

static bool is_in_group(gid_t group) {
  gid_t groups[1024];
  int count = getgroups(GPU_COUNT(groups), groups);
  while (count > 0 && groups[count - 1] != group) count--;
  return count > 0 || group == getgid();
}

void gpu_os_node_examine(const char *path, gpu_os_node *node) {
  struct stat status;
  struct group entry, *found = NULL;
  char strings[16384];
  *node = (gpu_os_node){0};
  if (stat(path, &status) != 0) return;
  getgrgid_r(status.st_gid, &entry, strings, sizeof strings, &found);
  if (found)
    gpu_append(node->group, sizeof node->group, "%s", found->gr_name);
  else
    gpu_append(node->group, sizeof node->group, "%u", (unsigned)status.st_gid);
  node->mode = status.st_mode & 0777;
  int shift = status.st_uid == getuid() ? 6 : is_in_group(status.st_gid) ? 3 : 0;
  node->mode_allows = (node->mode >> shift & 06) == 06;
  if (access(path, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM)) node->refusal = errno;
}

void gpu_os_variables(void (*visit)(const char *entry, void *argument), void *argument) {
  for (char **entry = gpu_posix_environment(); entry && *entry; entry++) visit(*entry, argument);
}
