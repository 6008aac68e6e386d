/* Running gpu-probe, which src/probe/main.c describes. */
#ifndef GPU_CORE_PROBE_H
#define GPU_CORE_PROBE_H

#include "base/record.h"
#include "os/child.h"

/* `sources` ends with NULL. False when the probe could not start; otherwise the caller frees the
 * child's report. */
bool gpu_probe_run(const char *action, const char *backend, const char *const *sources,
                   double seconds, gpu_os_child *child, gpu_error *error);

/* Adds the child's records, and one on how it ended. */
void gpu_probe_record(const gpu_os_child *child, double seconds, gpu_records *records);

#endif
