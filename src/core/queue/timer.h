/* Timing each command between two events, for as long as the session is timed. */
#ifndef GPU_CORE_TIMER_H
#define GPU_CORE_TIMER_H

#include "core/types.h"

#define GPU_MAX_SPANS 1000000

/* Waits for the session's work, and reads its times. */
bool gpu_timer_settle(gpu_session *session, gpu_error *error);

void gpu_timer_start(gpu_session *session, bool traces);
void gpu_timer_stop(gpu_session *session, bool traces);

/* These bracket a command on the context's stream, and may replace that stream's handle. With
 * `own`, the backend puts the command's own event at gpu_timer_event. */
bool gpu_timer_before(gpu_context *context, bool own, gpu_error *error);
void **gpu_timer_event(gpu_context *context);
bool gpu_timer_after(gpu_context *context, const char *name, size_t bytes, gpu_error *error);

/* Without `release`, the driver is not called. */
void gpu_timing_close(gpu_context *context, bool release);

#endif
