#include "os/posix/private.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

bool gpu_os_variable(const char *name, char *value, size_t size) {
  const char *found = getenv(name);
  if (!found || strlen(found) >= size) return false;
  memcpy(value, found, strlen(found) + 1);
  return true;
}

bool gpu_os_has_room(size_t bytes) {
  void *memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

static bool forked;

static void note_fork(void) {
  forked = true;
}

static void register_fork_handler(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

void gpu_os_watch_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_fork_handler);
}

bool gpu_os_forked(void) {
  return forked;
}

static void (*exit_function)(void);
static gpu_os_flag exit_is_unordered;

/* A second call would come after the drivers' thread-local data has been destroyed. */
static void run_once(void) {
  void (*run)(void) = __atomic_exchange_n(&exit_function, NULL, __ATOMIC_ACQ_REL);
  if (run) run();
}

static void run_for_thread(void *unused) {
  (void)unused;
  run_once();
}

/* Exit handlers run newest first, and a driver's compiler adds some at any time. The exiting
 * thread's own destructors run before them all. */
void gpu_os_at_exit(void (*run)(void)) {
  static bool asked;
  __atomic_store_n(&exit_function, run, __ATOMIC_RELEASE);
  atexit(run_once);
  if (!gpu_posix_on_main_thread() || asked) return;
  asked = true;
  gpu_os_flag_set(&exit_is_unordered, !gpu_posix_at_thread_exit(run_for_thread));
}

#define STANDARD_SIGNALS 32

/* Only the first of several threads to save sees the host's own handlers. */
static struct {
  gpu_os_mutex mutex;
  int savers;
  struct sigaction saved[STANDARD_SIGNALS];
  char *drivers;
  size_t drivers_length;
} signals;

/* The CUDA toolkit's OpenCL loader splits this variable in place, which would hide all drivers but
 * the first from the host's child processes. */
#define DRIVER_LIST "OCL_ICD_FILENAMES"

static void mend_driver_list(void) {
  if (!signals.drivers || getenv(DRIVER_LIST) != signals.drivers) return;
  for (size_t i = 0; i < signals.drivers_length; i++)
    if (signals.drivers[i] == '\0') signals.drivers[i] = ':';
}

/* LLVM also gives the calling thread a signal stack of its own. */
static _Thread_local stack_t signal_stack;

void gpu_os_host_save(void) {
  sigaltstack(NULL, &signal_stack);
  gpu_os_lock(&signals.mutex);
  if (signals.savers++ == 0) {
    for (int number = 1; number < STANDARD_SIGNALS; number++)
      sigaction(number, NULL, &signals.saved[number]);
    signals.drivers = getenv(DRIVER_LIST);
    signals.drivers_length = signals.drivers ? strlen(signals.drivers) : 0;
  }
  gpu_os_unlock(&signals.mutex);
}

void gpu_os_host_restore(void) {
  /* musl has no thread-local destructors, so there our exit handler is made the newest again. */
  if (gpu_os_flag_get(&exit_is_unordered)) atexit(run_once);
  sigaltstack(&signal_stack, NULL);
  gpu_os_lock(&signals.mutex);
  if (--signals.savers == 0) mend_driver_list();
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction now, *saved = &signals.saved[number];
    if (number == SIGFPE || sigaction(number, NULL, &now) != 0) continue;
    /* A handler that resets its own signal, as Lua's does on Ctrl-C, is the host's doing. */
    if (now.sa_handler != saved->sa_handler && now.sa_handler != SIG_DFL)
      sigaction(number, saved, NULL);
  }
  gpu_os_unlock(&signals.mutex);
}

void gpu_os_in_c_locale(void (*run)(void *), void *argument) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t saved = uselocale(plain);
  run(argument);
  uselocale(saved);
  if (plain) freelocale(plain);
}
