/* Timing each command between two events, for as long as the session is watched. */
#ifndef GPU_CORE_WATCH_H
#define GPU_CORE_WATCH_H

#include "core/stream/stream.h"

typedef struct gpu_session gpu_session;

#define GPU_MAX_SPANS 1000000

typedef struct {
  int depth;        /* watchers, which nest */
  int tracing;      /* those of them that want the spans */
  int of_finalizer; /* those of them that a finalizer started */
  double start;
  /* For each command, as string.unpack's "ddi8i8zz": its start and its length in seconds, its
   * bytes or 0 for a kernel, its stream's number, its device's id, and its name. */
  gpu_text spans;
  size_t count;
} gpu_watch;

/* A context's commands whose times have not been read yet. */
typedef struct {
  struct gpu_timed *commands;
  int count;
  void *origin; /* an event before them */
  double origin_time;
  double busy; /* seconds in which at least one watched command ran */
} gpu_timing;

/* Waits for the session's work, and reads its times. */
bool gpu_watch_settle(gpu_session *session, gpu_error *error);

void gpu_watch_start(gpu_session *session, bool traces);
void gpu_watch_stop(gpu_session *session, bool traces);

/* These bracket a command on the context's stream, and may replace that stream's handle. With
 * `own`, the backend puts the command's own event at gpu_watch_event. */
bool gpu_watch_before(gpu_context *context, bool own, gpu_error *error);
void **gpu_watch_event(gpu_context *context);
bool gpu_watch_after(gpu_context *context, const char *name, size_t bytes, gpu_error *error);

/* Without `release`, the driver is not called. */
void gpu_timing_close(gpu_context *context, bool release);

#endif
