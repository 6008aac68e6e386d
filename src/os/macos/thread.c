#include "os/posix/private.h"

#include <os/lock.h>
#include <pthread.h>
#include <unistd.h>

/* All zeros is not a valid pthread mutex here, but it is an unlocked os_unfair_lock. */
_Static_assert(sizeof(os_unfair_lock) <= sizeof(gpu_os_mutex), "a mutex fits");

void gpu_os_lock(gpu_os_mutex *mutex) {
  os_unfair_lock_lock((os_unfair_lock *)mutex);
}

void gpu_os_unlock(gpu_os_mutex *mutex) {
  os_unfair_lock_unlock((os_unfair_lock *)mutex);
}

int gpu_os_processor_count(void) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
  return count > 0 ? (int)count : 1;
}

bool gpu_posix_on_main_thread(void) {
  return pthread_main_np() == 1;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the system's hook for thread-local destructors. */
extern void _tlv_atexit(void (*)(void *), void *);

bool gpu_posix_at_thread_exit(void (*run)(void *)) {
  _tlv_atexit(run, NULL);
  return true;
}
