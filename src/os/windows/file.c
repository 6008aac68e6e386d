#include "os/windows/private.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>

#define EPOCH 116444736000000000 /* 1970, in the 100 ns steps since 1601 of a FILETIME */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static bool file_failure(const char *path, int code, gpu_error *error) {
  gpu_error_set(error, GPU_FILE_ERROR, "%s: %s", path, strerror(code));
  error->code = code;
  return false;
}

static int last_errno(void) {
  switch (GetLastError()) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_NAME: return ENOENT;
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION: return EACCES;
  case ERROR_DISK_FULL: return ENOSPC;
  default: return EIO;
  }
}

bool gpu_os_file_stat(const char *path, gpu_os_file_info *info) {
  wchar_t wide[GPU_PATH_SIZE];
  WIN32_FILE_ATTRIBUTE_DATA data;
  if (!GetFileAttributesExW(gpu_windows_widen(path, wide), GetFileExInfoStandard, &data))
    return false;
  info->is_directory = (data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  info->is_private = true; /* access lists are not read; the default cache is in the profile */
  info->size = (uint64_t)data.nFileSizeHigh << 32 | data.nFileSizeLow;
  FILETIME written = data.ftLastWriteTime;
  uint64_t steps = (uint64_t)written.dwHighDateTime << 32 | written.dwLowDateTime;
  info->modified = (int64_t)((steps - EPOCH) * 100);
  return true;
}

/* Takes the handle over, whether or not it succeeds. */
static FILE *stream_of(HANDLE handle, const char *mode) {
  int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
  FILE *file = descriptor < 0 ? NULL : _fdopen(descriptor, mode);
  if (descriptor < 0) CloseHandle(handle);
  if (descriptor >= 0 && !file) _close(descriptor);
  return file;
}

FILE *gpu_os_file_open(const char *path, uint64_t *size, gpu_error *error) {
  wchar_t wide[GPU_PATH_SIZE];
  HANDLE handle = CreateFileW(gpu_windows_widen(path, wide), GENERIC_READ, SHARE_ALL, NULL,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
  if (handle == INVALID_HANDLE_VALUE) {
    int code = last_errno();
    gpu_os_file_info info;
    file_failure(path, gpu_os_file_stat(path, &info) && info.is_directory ? EISDIR : code, error);
    return NULL;
  }
  LARGE_INTEGER length;
  if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileSizeEx(handle, &length)) {
    CloseHandle(handle);
    gpu_error_set(error, GPU_FILE_ERROR, "%s: not a regular file", path);
    return NULL;
  }
  *size = (uint64_t)length.QuadPart;
  FILE *file = stream_of(handle, "rb");
  if (!file) file_failure(path, EMFILE, error);
  return file;
}

/* A file that is so marked goes when its handle closes, even if the process is killed. */
static bool mark_for_deletion(HANDLE handle, bool marked) {
  FILE_DISPOSITION_INFO disposition = {marked};
  return SetFileInformationByHandle(handle, FileDispositionInfo, &disposition, sizeof disposition);
}

bool gpu_os_file_replace(const char *path, gpu_os_writer write, void *argument, gpu_error *error) {
  gpu_os_file_info old;
  if (gpu_os_file_stat(path, &old) && old.is_directory)
    return gpu_fail(error, GPU_FILE_ERROR, "%s: not a regular file", path);
  char name[GPU_PATH_SIZE] = "";
  gpu_append(name, sizeof name, "%s.gpu-%lx-%lx.part", path, GetCurrentProcessId(),
             GetCurrentThreadId());
  wchar_t target[GPU_PATH_SIZE], temporary[GPU_PATH_SIZE];
  HANDLE handle = CreateFileW(gpu_windows_widen(name, temporary), GENERIC_WRITE | DELETE, 0, NULL,
                              CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
  if (handle == INVALID_HANDLE_VALUE) return file_failure(path, last_errno(), error);
  bool marked = mark_for_deletion(handle, true);
  FILE *file = stream_of(handle, "wb");
  bool ok = file ? write(file, argument, error) : file_failure(path, EMFILE, error);
  if (file && (ferror(file) || (ok && fflush(file) != 0))) ok = file_failure(path, errno, error);
  if (ok && marked && !mark_for_deletion(handle, false))
    ok = file_failure(path, last_errno(), error);
  if (file && fclose(file) != 0 && ok) ok = file_failure(path, errno, error);
  if (ok && !MoveFileExW(temporary, gpu_windows_widen(path, target), MOVEFILE_REPLACE_EXISTING))
    ok = file_failure(path, last_errno(), error);
  if (!ok) DeleteFileW(temporary);
  return ok;
}

bool gpu_os_file_remove(const char *path) {
  wchar_t wide[GPU_PATH_SIZE];
  return DeleteFileW(gpu_windows_widen(path, wide)) != 0;
}

void gpu_os_file_touch(const char *path) {
  wchar_t wide[GPU_PATH_SIZE];
  HANDLE handle = CreateFileW(gpu_windows_widen(path, wide), FILE_WRITE_ATTRIBUTES, SHARE_ALL, NULL,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
  if (handle == INVALID_HANDLE_VALUE) return;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  SetFileTime(handle, NULL, NULL, &now);
  CloseHandle(handle);
}

bool gpu_os_directory_make(const char *path) {
  wchar_t wide[GPU_PATH_SIZE];
  gpu_windows_widen(path, wide);
  for (wchar_t *at = wide; *at; at++) {
    wchar_t separator = *at;
    if (separator != L'/' && separator != L'\\') continue;
    *at = L'\0';
    CreateDirectoryW(wide, NULL);
    *at = separator;
  }
  return CreateDirectoryW(wide, NULL) || GetLastError() == ERROR_ALREADY_EXISTS;
}

bool gpu_os_directory_list(const char *path, void (*visit)(const char *name, void *argument),
                           void *argument) {
  char text[GPU_PATH_SIZE] = "";
  wchar_t wide[GPU_PATH_SIZE];
  gpu_append(text, sizeof text, "%s\\*", path);
  WIN32_FIND_DATAW entry;
  HANDLE search =
      path[0] ? FindFirstFileW(gpu_windows_widen(text, wide), &entry) : INVALID_HANDLE_VALUE;
  if (search == INVALID_HANDLE_VALUE) return false;
  do {
    gpu_windows_narrow(entry.cFileName, text, sizeof text);
    if (strcmp(text, ".") != 0 && strcmp(text, "..") != 0) visit(text, argument);
  } while (FindNextFileW(search, &entry));
  FindClose(search);
  return true;
}

bool gpu_os_cache_directory(char path[GPU_PATH_SIZE]) {
  return gpu_os_variable("LOCALAPPDATA", path, GPU_PATH_SIZE) && path[0];
}
