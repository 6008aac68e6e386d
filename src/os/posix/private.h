/* What src/os/posix/ shares with src/os/linux/ and src/os/macos/, of which a build has one. A call
 * that fails leaves its reason in errno. */
#ifndef GPU_OS_POSIX_PRIVATE_H
#define GPU_OS_POSIX_PRIVATE_H

#include "os/machine.h"

#include <sys/stat.h>

/* From posix/ */

/* Fills `error` for a file and an errno, and returns false. */
bool gpu_posix_file_failure(const char *path, int code, gpu_error *error);

/* Calls `visit` with `name` in each folder of a list, which may be NULL, until it returns true. */
bool gpu_posix_search_folders(const char *folders, const char *name, gpu_os_path_visitor visit,
                              void *argument);

/* Fills `error` with the loader's reason why `name` did not open, and returns that reason. */
const char *gpu_posix_library_failure(const char *name, gpu_error *error);

/* Replaces a descriptor that has the number of a standard stream, which a child's own would
 * overwrite. That happens in a host that has closed those streams. -1 stays -1. */
int gpu_posix_above_standard(int descriptor);

/* Fills in all but `folder`. */
void gpu_posix_describe(const char *name, gpu_os_system *system);

/* From each system */

/* A program that has been put where it can be started. */
typedef struct {
  char path[GPU_PATH_SIZE];
  int descriptor;
} gpu_posix_program;

/* Where that is, for messages. */
extern const char gpu_posix_program_place[];

/* The caller closes `program`, after a failure too. */
bool gpu_posix_program_open(const void *image, size_t size, gpu_posix_program *program);
void gpu_posix_program_close(const gpu_posix_program *program);

/* A pipe whose ends close when a program is started. */
bool gpu_posix_pipe(int ends[2]);

/* Has this process killed when its parent ends. */
void gpu_posix_end_with_parent(void);

char **gpu_posix_environment(void);

bool gpu_posix_on_main_thread(void);

/* Has `run` called as this thread ends, and so before the exit handlers if it calls exit. False
 * when the C library cannot do that. */
bool gpu_posix_at_thread_exit(void (*run)(void *));

struct timespec gpu_posix_modified(const struct stat *status);

/* Opens, for writing, a file in `folder` that has no name, and so vanishes with the process unless
 * it is given one. -1 where the system or the file system has no such files. */
int gpu_posix_unnamed_open(const char *folder);

/* Gives such a file a name that is not taken. */
bool gpu_posix_unnamed_link(int descriptor, const char *path);

/* The folder for caches, within the home folder. */
extern const char gpu_posix_caches[];

#endif
