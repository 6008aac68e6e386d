/* A point in a stream that can be waited for on its own. */
#ifndef GPU_CORE_MARK_H
#define GPU_CORE_MARK_H

#include "backend/backend.h"

typedef struct gpu_context gpu_context;
typedef struct gpu_stream gpu_stream;

/* All zeros is a mark that has been reached. */
typedef struct {
  void *event;
  uint64_t sequence;
  bool timed;
} gpu_mark;

/* Moves the mark to the end of the stream. */
bool gpu_mark_set(gpu_stream *stream, gpu_mark *mark, gpu_error *error);

/* These raise the stream's `completed`. A wait can fail with GPU_INTERRUPTED. */
bool gpu_mark_poll(gpu_stream *stream, const gpu_mark *mark, gpu_error *error);
bool gpu_mark_wait(gpu_stream *stream, const gpu_mark *mark, gpu_error *error);

void gpu_mark_destroy(const gpu_context *context, gpu_mark *mark);

/* The same wait, for one of the backend's events. */
bool gpu_event_await(gpu_context *context, void *event, gpu_error *error);

/* Whether a stream is idle and sound by `deadline`. Any thread may call. */
bool gpu_stream_drain(gpu_device *device, void *handle, double deadline);

#endif
