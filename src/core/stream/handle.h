/* The backend's own streams and events: waiting for them, and ordering them. */
#ifndef GPU_CORE_HANDLE_H
#define GPU_CORE_HANDLE_H

#include "core/types.h"

static inline bool gpu_stream_is_idle(const gpu_stream *stream) {
  return stream->completed == stream->queued;
}

/* Waits for one of the backend's events. It can fail with GPU_INTERRUPTED. */
bool gpu_event_await(gpu_context *context, void *event, gpu_error *error);

/* Whether a stream is idle and sound by `deadline`. Any thread may call. */
bool gpu_stream_drain(gpu_device *device, void *handle, double deadline);

/* Has later work of one of the backend's streams follow what another holds now. */
bool gpu_handle_follow(gpu_context *context, void *handle, void *leader, gpu_error *error);

/* Lets a stream time its events, which on OpenCL replaces its handle. */
bool gpu_stream_make_timed(gpu_stream *stream, gpu_error *error);

#endif
