#include "os/windows/private.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

bool gpu_os_variable(const char *name, char *value, size_t size) {
  wchar_t wide_name[GPU_PATH_SIZE];
  DWORD room = GetEnvironmentVariableW(gpu_windows_widen(name, wide_name), NULL, 0);
  wchar_t *wide = room ? calloc(room, sizeof *wide) : NULL;
  bool found = wide && GetEnvironmentVariableW(wide_name, wide, room) < room &&
               WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, (int)size, NULL, NULL) > 0;
  free(wide);
  if (!found) value[0] = '\0';
  return found;
}

bool gpu_os_has_room(size_t bytes) {
  MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
  return !GlobalMemoryStatusEx(&memory) ||
         (bytes <= memory.ullAvailVirtual && bytes <= memory.ullAvailPageFile);
}

/* Windows gives large pages only to a privileged process, and only as they are allocated. */
void gpu_os_prefer_large_pages(void *memory, size_t bytes) {
  (void)memory;
  (void)bytes;
}

/* Windows has no fork, and its drivers replace no signal handlers. */

void gpu_os_watch_forks(void) {}

bool gpu_os_forked(void) {
  return false;
}

void gpu_os_host_save(void) {}

void gpu_os_host_restore(void) {}

/* A DLL's exit handlers run after the drivers' threads are gone, so none could wait for work. */
void gpu_os_at_exit(void (*run)(void)) {
  (void)run;
}

void gpu_os_in_c_locale(void (*run)(void *), void *argument) {
  char saved[1024] = "";
  gpu_append(saved, sizeof saved, "%s", setlocale(LC_ALL, NULL));
  if (strcmp(saved, "C") == 0) {
    run(argument);
    return;
  }
  int scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
  setlocale(LC_ALL, "C");
  run(argument);
  setlocale(LC_ALL, saved);
  if (scope != -1) _configthreadlocale(scope);
}
