#include "os/posix/private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool gpu_posix_file_failure(const char *path, int code, gpu_error *error) {
  gpu_error_set(error, GPU_FILE_ERROR, "%s: %s", path, strerror(code));
  error->code = code;
  return false;
}

bool gpu_os_file_stat(const char *path, gpu_os_file_info *info) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  info->is_directory = S_ISDIR(status.st_mode);
  info->is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
  info->size = (uint64_t)status.st_size;
  struct timespec modified = gpu_posix_modified(&status);
  info->modified = (int64_t)modified.tv_sec * 1000000000 + modified.tv_nsec;
  return true;
}

FILE *gpu_os_file_open(const char *path, uint64_t *size, gpu_error *error) {
  /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  FILE *file = NULL;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    gpu_posix_file_failure(path, errno, error);
  } else if (S_ISDIR(status.st_mode)) {
    gpu_posix_file_failure(path, EISDIR, error);
  } else if (!S_ISREG(status.st_mode)) {
    gpu_error_set(error, GPU_FILE_ERROR, "%s: not a regular file", path);
  } else {
    *size = (uint64_t)status.st_size;
    file = fdopen(descriptor, "rb");
    if (!file) gpu_posix_file_failure(path, errno, error);
  }
  if (!file && descriptor >= 0) close(descriptor);
  return file;
}

bool gpu_os_file_remove(const char *path) {
  return unlink(path) == 0;
}

void gpu_os_file_touch(const char *path) {
  utimensat(AT_FDCWD, path, NULL, 0);
}

bool gpu_os_directory_make(const char *path) {
  if (mkdir(path, 0700) == 0 || errno == EEXIST) return true;
  const char *slash = strrchr(path, '/');
  if (errno != ENOENT || !slash || slash == path) return false;
  char *parent = strndup(path, (size_t)(slash - path));
  bool made = parent && gpu_os_directory_make(parent);
  free(parent);
  return made && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

bool gpu_os_directory_list(const char *path, void (*visit)(const char *name, void *argument),
                           void *argument) {
  DIR *directory = opendir(path);
  if (!directory) return false;
  for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      visit(entry->d_name, argument);
  closedir(directory);
  return true;
}

bool gpu_os_cache_directory(char path[GPU_PATH_SIZE]) {
  if (gpu_os_variable("XDG_CACHE_HOME", path, GPU_PATH_SIZE) && path[0] == '/') return true;
  if (!gpu_os_variable("HOME", path, GPU_PATH_SIZE) || path[0] != '/') return false;
  gpu_append(path, GPU_PATH_SIZE, "/%s", gpu_posix_caches);
  return true;
}
