/* What one owner (a Lua state) holds on its devices. One thread at a time uses a session and all
 * that hangs from it, and closing the session frees all of that. */
#ifndef GPU_CORE_CONTEXT_H
#define GPU_CORE_CONTEXT_H

#include "core/program/worker.h"
#include "core/queue/element.h"
#include "core/queue/event.h"
#include "core/queue/recording.h"
#include "core/queue/timer.h"
#include "core/queue/transfer.h"

#define GPU_PATIENCE 2.0 /* seconds that closing and exit wait for queued work */

struct gpu_session {
  char cache[GPU_PATH_SIZE]; /* the disk cache's folder, or "" */
  unsigned backends;         /* a bit for each of gpu_backends that may be loaded */
  uint64_t memory_limit;     /* on each device; 0 for none */
  uint64_t total_limit;      /* on all of them together; 0 for none */
  bool wipes;                /* new device memory is cleared */
  double probe_seconds;      /* how long one driver's probe may take; 0 for no probe */
  /* Asked at the start of a wait (`first`) and then now and again: true breaks the wait off. */
  bool (*interrupted)(struct gpu_session *session, bool first);
  /* Whether a finalizer is running, which the owner may start at any moment; NULL for never. A
   * finalizer takes no part in the recording or the timing around it, and takes no error away. */
  bool (*in_finalizer)(const struct gpu_session *session);
  uint64_t seed, draws; /* of random numbers: each launch that draws them takes the next count */
  gpu_context *contexts;
  int adopted;
  gpu_recording *recording, *recordings; /* the latest of those being made; all */
  gpu_watch watch;
  gpu_worker worker;
};

static inline bool gpu_session_in_finalizer(const gpu_session *session) {
  return session->in_finalizer && session->in_finalizer(session);
}

/* The recording that takes the commands of the code now running, or NULL. */
static inline gpu_recording *gpu_session_recording(const gpu_session *session) {
  gpu_recording *recording = session->recording;
  return recording && recording->of_finalizer == gpu_session_in_finalizer(session) ? recording
                                                                                   : NULL;
}

/* Whether the commands of the code now running are timed. */
static inline bool gpu_session_is_watched(const gpu_session *session) {
  return session->watch.depth &&
         (session->watch.of_finalizer || !gpu_session_in_finalizer(session));
}

/* When an error that has been seen, and not yet raised to the owner, will be. */
typedef enum { GPU_DUE_NEVER, GPU_DUE_AT_WAIT, GPU_DUE_AT_ONCE } gpu_due;

/* A session's use of one device. It takes nothing from the driver until it is first ready. */
struct gpu_context {
  gpu_session *session;
  gpu_device *device;
  const gpu_backend *backend;
  gpu_stream *stream; /* where work goes now; NULL until the context is first ready */
  int stream_count;
  gpu_pool pool, pinned_pool;
  gpu_block *blocks, *spare_blocks;
  gpu_block *leaving; /* shared blocks that have no holder */
  uint64_t clock;     /* gives blocks their stamps */
  gpu_read_ahead read_ahead;
  gpu_event *events, *spare_events;
  gpu_timing timing;
  gpu_module *modules;
  gpu_graph *graphs;
  bool modules_dropped; /* or graphs */
  uint64_t epoch;       /* rises at each wait that finds all streams idle */
  char kernels[512];    /* the names of those launched in this epoch */
  bool follows_others;  /* it has copied from another context, or that one from it */
  bool owns_device, abandoned;
  size_t holders; /* the session, then the blocks that are still lent; under the lock */
  gpu_due pending_due;
  gpu_error pending;
  bool compiler_known, compiler_found;
  gpu_compiler compiler;
  gpu_error compiler_failure;
  gpu_context *next, *next_open;
  gpu_stream streams[GPU_MAX_STREAMS];
};

/* The session's context for a device, made the first time. */
gpu_context *gpu_session_context(gpu_session *session, gpu_device *device, gpu_error *error);

/* A new context, ready, whose main stream is the host's. */
gpu_context *gpu_session_adopt(gpu_session *session, int backend, const gpu_native *native,
                               gpu_error *error);

/* Waits up to 2 s for queued work. A device that is still busy keeps its memory. */
void gpu_session_close(gpu_session *session);

/* Opens the device the first time. Fails in a forked child, on a lost device and with a pending
 * error. Core's other functions take a context that is ready. */
bool gpu_context_ready(gpu_context *context, gpu_error *error);

/* The same, but a pending error stays pending. */
bool gpu_context_usable(gpu_context *context, gpu_error *error);

/* Keeps an error to be raised again. */
void gpu_context_keep(gpu_context *context, const gpu_error *error, gpu_due due);

/* Fails while a recording is being made. */
bool gpu_context_may_wait(const gpu_context *context, gpu_error *error);

/* Waits for all the streams, and reports. */
bool gpu_context_finish(gpu_context *context, gpu_error *error);

/* Follows a wait or a poll: writes what kernels have printed, fails with a `kernel error` that has
 * reached the host, and lets go of what was kept for queued work. */
bool gpu_context_report(gpu_context *context, bool may_block, gpu_error *error);

void gpu_context_note_kernel(gpu_context *context, const char *name);

/* Call after a backend's call fails; returns false. A fault gets the kernels' names, and loses
 * the device. */
bool gpu_context_failed(gpu_context *context, gpu_error *error);

/* The device's compiler. The disk cache remembers it, so a warm start does not load it. */
const gpu_compiler *gpu_context_compiler(gpu_context *context, gpu_error *error);

/* Guards the little of a context that other threads see: its streams' handles at exit, and loans.
 */
void gpu_contexts_lock(void);
void gpu_contexts_unlock(void);

/* One holder lets go of a context that is closed. Any thread may call. */
void gpu_context_drop(gpu_context *context);

#endif
