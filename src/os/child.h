/* Running the probe program, being it, and the streams that both concern. */
#ifndef GPU_OS_CHILD_H
#define GPU_OS_CHILD_H

#include "base/text.h"
#include "os/os.h"

/* The first and last lines of a report. Only they say whether the child ran and finished: a host
 * that ignores SIGCHLD never learns an exit status. */
#define GPU_REPORT_BEGIN "begin\n"
#define GPU_REPORT_END "end\n"

typedef struct {
  gpu_text report;   /* the caller frees it */
  char output[1024]; /* the end of what it printed besides */
  char ending[128];  /* how it ended early, as "exited with status 3" */
  bool finished, timed_out;
  bool killed; /* from outside, as when the machine runs out of memory */
} gpu_os_child;

/* Runs the probe for at most `seconds`, with `arguments`, which start with its name and end with
 * NULL. `image` is the program; on Windows it is unused, and the program is beside this module.
 * False when the probe cannot start. `child` starts as zeros. */
bool gpu_os_child_run(const void *image, size_t size, const char *const *arguments, double seconds,
                      gpu_os_child *child, gpu_error *error);

/* For each system's gpu_os_child_run: takes bytes that came from the child. */
void gpu_os_child_receive(gpu_os_child *child, bool is_report, const char *bytes, size_t count);

/* In the probe: makes crashes quiet, turns the arguments into UTF-8, and gives the stream for the
 * report, which a driver's own printing does not reach. */
FILE *gpu_os_child_begin(int *count, char ***arguments);

/* In the probe: exits without the drivers' clean-up. */
_Noreturn void gpu_os_child_end(void);

void gpu_os_variable_unset(const char *name);

/* Sends the process's standard output to its standard error, until the result is given back. */
int gpu_os_output_divert(void);
void gpu_os_output_restore(int saved);

#endif
