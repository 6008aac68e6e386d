/* Every call to the operating system. Paths are UTF-8, and any thread may call anything. */
#ifndef GPU_OS_H
#define GPU_OS_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

#define GPU_PATH_SIZE 4096

/* Libraries */

/* Opens a library privately and for good, by path or by name; a name is never looked up in the
 * current directory. Fails with `no device` and the loader's own words; the code is ENOENT when
 * the library itself is absent, and ENOEXEC when it is there only for another processor. */
void *gpu_os_library_open(const char *name, gpu_error *error);

/* Opens the first of `names`, which ends with NULL, that loads. If none does, the reason is about
 * a file that exists, where there is one. */
void *gpu_os_library_open_any(const char *const *names, gpu_error *error);

/* The program itself, with the libraries that it is linked to. */
void *gpu_os_library_program(void);

/* The library of that name if the process has already loaded it, and otherwise NULL. It stays. */
void *gpu_os_library_loaded(const char *name);

/* The address of a function in the library, or NULL. */
void *gpu_os_library_symbol(void *library, const char *name);

/* The real path of the file that holds `address`, or "". */
void gpu_os_library_path(const void *address, char path[GPU_PATH_SIZE]);

/* Adds text that changes whenever the loader might find another file for a name. */
void gpu_os_library_search_stamp(char *text, size_t size);

/* Threads and time */

/* All zeros is an unlocked mutex, and it needs no clean-up. */
typedef struct {
  uint64_t opaque[8];
} gpu_os_mutex;

void gpu_os_lock(gpu_os_mutex *mutex);
void gpu_os_unlock(gpu_os_mutex *mutex);

/* A word that threads share without a lock. */
typedef struct {
  volatile long value;
} gpu_os_flag;

long gpu_os_flag_get(const gpu_os_flag *flag);
void gpu_os_flag_set(gpu_os_flag *flag, long value);

typedef struct {
  uintptr_t handle;
  void (*run)(void *);
  void *argument;
} gpu_os_thread;

/* `thread` must stay in place until it is joined. The new thread takes no signals, and has at
 * least 8 MiB of stack. */
bool gpu_os_thread_start(gpu_os_thread *thread, void (*run)(void *), void *argument);
void gpu_os_thread_join(gpu_os_thread *thread);

int gpu_os_processor_count(void);
double gpu_os_now(void);           /* monotonic seconds */
void gpu_os_sleep(double seconds); /* 0 yields */

/* Files. Failures are GPU_FILE_ERROR, worded "path: reason", with errno as the code. */

typedef struct {
  bool is_directory;
  bool is_private; /* this user owns it, and nobody else can write to it */
  uint64_t size;
  int64_t modified; /* nanoseconds since 1970 */
} gpu_os_file_info;

bool gpu_os_file_stat(const char *path, gpu_os_file_info *info);

/* Opens a regular file to read bytes, and gives its size. The caller closes it with fclose. */
FILE *gpu_os_file_open(const char *path, uint64_t *size, gpu_error *error);

/* All of a file of at most `limit` bytes, followed by a NUL. The caller frees it. */
char *gpu_os_file_read(const char *path, size_t limit, size_t *size, gpu_error *error);

/* Has `write` fill a new file, which then takes the place of `path` in one step: a failure leaves
 * the old file whole, and a process that is killed leaves no litter that lasts. `write` may ignore
 * errors of the stream itself. */
typedef bool (*gpu_os_writer)(FILE *file, void *argument, gpu_error *error);
bool gpu_os_file_replace(const char *path, gpu_os_writer write, void *argument, gpu_error *error);

bool gpu_os_file_remove(const char *path);
void gpu_os_file_touch(const char *path);

/* Makes a directory and its parents, for this user alone. */
bool gpu_os_directory_make(const char *path);

/* Calls `visit` with each name but "." and "..", in no set order. */
bool gpu_os_directory_list(const char *path, void (*visit)(const char *name, void *argument),
                           void *argument);

/* Calls `visit` with each existing path that matches, until it returns true, and returns whether
 * it did. Each part between slashes may hold one '*'. */
bool gpu_os_glob(const char *pattern, bool (*visit)(const char *path, void *argument),
                 void *argument);

/* A `visit` that stops at the first path. Unless `kept` is NULL, it gets that path, and has room
 * for GPU_PATH_SIZE bytes. */
bool gpu_os_keep_path(const char *path, void *kept);

/* Where this user's programs keep caches. */
bool gpu_os_cache_directory(char path[GPU_PATH_SIZE]);

/* The process */

/* Copies an environment variable; false when it is unset or does not fit. */
bool gpu_os_variable(const char *name, char *value, size_t size);

/* Whether the system would now give this process that much more memory. */
bool gpu_os_has_room(size_t bytes);

/* Advice for memory that is about to be written whole. Small pages cost a fault each. */
void gpu_os_prefer_large_pages(void *memory, size_t bytes);

/* From the first call on, gpu_os_forked is true in any child that the process forks. */
void gpu_os_watch_forks(void);
bool gpu_os_forked(void);

/* Has `run` called once when the process exits, before the drivers' own clean-up. Every call
 * names the same function. */
void gpu_os_at_exit(void (*run)(void));

/* Has `run` called if the process exits with a status of 0; or, where the C library does not tell
 * the status, at any exit. It may be called once. */
void gpu_os_at_success(void (*run)(void));

/* Bracket a driver call that may change what is the host's: the signal handlers, the thread's
 * signal stack, and OCL_ICD_FILENAMES. All are put back but SIGFPE's handler, which PoCL's kernels
 * need. */
void gpu_os_host_save(void);
void gpu_os_host_restore(void);

/* Runs with this thread in the "C" locale. `run` must return. */
void gpu_os_in_c_locale(void (*run)(void *), void *argument);

#endif
