/* The program that this module is a part of: its symbols, and how it ends. */
#include "os/windows/private.h"

#include <stdlib.h>

void *gpu_os_library_program(void) {
  return GetModuleHandleW(NULL);
}

void gpu_os_at_success(void (*run)(void)) {
  atexit(run);
}
