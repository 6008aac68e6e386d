/* The program that this module is a part of: its symbols, and how it ends. */
#include "os/os.h"

#include <dlfcn.h>
#include <stdlib.h>

void *gpu_os_library_program(void) {
  return dlopen(NULL, RTLD_NOW);
}

#ifdef __GLIBC__

static void (*on_success)(void);

static void run_on_success(int status, void *unused) {
  (void)unused;
  if (status == 0) on_success();
}

void gpu_os_at_success(void (*run)(void)) {
  on_success = run;
  on_exit(run_on_success, NULL);
}

#else

void gpu_os_at_success(void (*run)(void)) {
  atexit(run);
}

#endif
