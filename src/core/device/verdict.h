/* Which OpenCL drivers are safe to open in this process: found in children, then cached. */
#ifndef GPU_CORE_VERDICT_H
#define GPU_CORE_VERDICT_H

#include "backend/opencl/drivers.h"
#include "core/types.h"

/* OpenCL's `load`, with only the safe drivers; with all of them where the probe cannot start. */
bool gpu_verdict_load(const gpu_session *session, gpu_listing *listing, gpu_error *error);

/* Tries the drivers afresh, caches the verdict, and records all that was seen. False when the
 * probe cannot start. */
bool gpu_verdict_renew(const gpu_session *session, gpu_records *records, gpu_error *error);

/* Whether "NAME=value" is a variable that steers drivers or the search for them. */
bool gpu_variable_matters(const char *entry);

#endif
