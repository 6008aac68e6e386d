#include "os/windows/private.h"

#include <process.h>

_Static_assert(sizeof(SRWLOCK) <= sizeof(gpu_os_mutex), "a mutex fits");

void gpu_os_lock(gpu_os_mutex *mutex) {
  AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void gpu_os_unlock(gpu_os_mutex *mutex) {
  ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

long gpu_os_flag_get(const gpu_os_flag *flag) {
  return InterlockedCompareExchange((volatile long *)&flag->value, 0, 0);
}

void gpu_os_flag_set(gpu_os_flag *flag, long value) {
  InterlockedExchange(&flag->value, value);
}

static unsigned __stdcall enter(void *argument) {
  gpu_os_thread *thread = argument;
  thread->run(thread->argument);
  return 0;
}

bool gpu_os_thread_start(gpu_os_thread *thread, void (*run)(void *), void *argument) {
  thread->run = run;
  thread->argument = argument;
  thread->handle =
      _beginthreadex(NULL, 8 << 20, enter, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  return thread->handle != 0;
}

void gpu_os_thread_join(gpu_os_thread *thread) {
  WaitForSingleObject((HANDLE)thread->handle, INFINITE);
  CloseHandle((HANDLE)thread->handle);
}

int gpu_os_processor_count(void) {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return (int)system.dwNumberOfProcessors;
}

double gpu_os_now(void) {
  LARGE_INTEGER now, frequency;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&frequency);
  return (double)now.QuadPart / (double)frequency.QuadPart;
}

void gpu_os_sleep(double seconds) {
  /* Sleep rounds up to a tick of some 15 ms, which would dwarf a short kernel. */
  if (seconds < 0.001)
    SwitchToThread();
  else
    Sleep((DWORD)(seconds * 1000));
}
