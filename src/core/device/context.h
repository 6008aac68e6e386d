/* A session's use of one device: making it, and keeping its failures. */
#ifndef GPU_CORE_CONTEXT_H
#define GPU_CORE_CONTEXT_H

#include "core/types.h"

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
static inline bool gpu_session_is_timed(const gpu_session *session) {
  return session->timer.depth &&
         (session->timer.of_finalizer || !gpu_session_in_finalizer(session));
}

/* The session's context for a device, made the first time. */
gpu_context *gpu_session_context(gpu_session *session, gpu_device *device, gpu_error *error);

/* Keeps an error to be raised again. */
void gpu_context_keep(gpu_context *context, const gpu_error *error, gpu_due due);

/* Fails while a recording is being made. */
bool gpu_context_may_wait(const gpu_context *context, gpu_error *error);

void gpu_context_note_kernel(gpu_context *context, const char *name);

/* Call after a backend's call fails; returns false. A fault gets the kernels' names, and loses
 * the device. */
bool gpu_context_failed(gpu_context *context, gpu_error *error);

/* Guards the little of a context that other threads see: its streams' handles at exit, and loans.
 */
void gpu_contexts_lock(void);
void gpu_contexts_unlock(void);

/* One holder lets go of a context that is closed. Any thread may call. */
void gpu_context_drop(gpu_context *context);

#endif
