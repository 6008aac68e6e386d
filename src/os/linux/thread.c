#include "os/posix/private.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(gpu_os_mutex), "a mutex fits");

void gpu_os_lock(gpu_os_mutex *mutex) {
  pthread_mutex_lock((pthread_mutex_t *)mutex);
}

void gpu_os_unlock(gpu_os_mutex *mutex) {
  pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

int gpu_os_processor_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

bool gpu_posix_on_main_thread(void) {
  return syscall(SYS_gettid) == getpid();
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's hook for thread-local destructors. */
extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *) __attribute__((weak));

bool gpu_posix_at_thread_exit(void (*run)(void *)) {
  static char in_this_module;
  return __cxa_thread_atexit_impl && __cxa_thread_atexit_impl(run, NULL, &in_this_module) == 0;
}
