#include "os/os.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

/* A vendor's compiler expects what glibc gives a thread. macOS gives 512 KiB, and musl 128 KiB. */
#define LEAST_STACK ((size_t)8 << 20)

long gpu_os_flag_get(const gpu_os_flag *flag) {
  return __atomic_load_n(&flag->value, __ATOMIC_ACQUIRE);
}

void gpu_os_flag_set(gpu_os_flag *flag, long value) {
  __atomic_store_n(&flag->value, value, __ATOMIC_RELEASE);
}

static void *enter(void *argument) {
  gpu_os_thread *thread = argument;
  thread->run(thread->argument);
  return NULL;
}

bool gpu_os_thread_start(gpu_os_thread *thread, void (*run)(void *), void *argument) {
  thread->run = run;
  thread->argument = argument;
  pthread_attr_t attributes;
  size_t stack = 0;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_getstacksize(&attributes, &stack);
  if (stack < LEAST_STACK) pthread_attr_setstacksize(&attributes, LEAST_STACK);
  sigset_t all, saved;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &saved);
  pthread_t handle;
  bool started = pthread_create(&handle, &attributes, enter, thread) == 0;
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  pthread_attr_destroy(&attributes);
  if (started) thread->handle = (uintptr_t)handle;
  return started;
}

void gpu_os_thread_join(gpu_os_thread *thread) {
  pthread_join((pthread_t)thread->handle, NULL);
}

double gpu_os_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void gpu_os_sleep(double seconds) {
  if (seconds <= 0) {
    sched_yield();
    return;
  }
  time_t whole = (time_t)seconds;
  nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}
