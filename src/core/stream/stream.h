/* A context's queues of work, and waiting for them. */
#ifndef GPU_CORE_STREAM_H
#define GPU_CORE_STREAM_H

#include "core/memory/staging.h"
#include "core/stream/status.h"

/* For each context, its main one included. Owners beyond that share. */
#define GPU_MAX_STREAMS 16

#define GPU_RECENT_MARKS 8

struct gpu_stream {
  gpu_context *context;
  void *handle;
  int number;    /* its place in the context; the main one has 0 */
  bool borrowed; /* the host's own */
  bool timed;    /* its events can be */
  bool launched; /* a kernel's printed text may be waiting in the driver */
  bool detoured; /* work that was meant for it went to the main one */
  void *retired; /* its handle before it was timed; destroying that may wait for its work */
  size_t owners;
  uint64_t queued, completed;        /* each command gets the next number */
  uint64_t awaited[GPU_MAX_STREAMS]; /* the commands of the others that its end follows */
  gpu_mark recent[GPU_RECENT_MARKS];
  int oldest;         /* of `recent` */
  gpu_mark brakes[2]; /* half the limit of commands in flight apart */
  gpu_status status;
  gpu_staging staging;
};

static inline bool gpu_stream_is_idle(const gpu_stream *stream) {
  return stream->completed == stream->queued;
}

/* Opens the context's next stream: a new one, or with `borrowed` the host's. */
gpu_stream *gpu_stream_open(gpu_context *context, void *const *borrowed, gpu_error *error);

/* A stream other than the main one, with one more owner, who lowers `owners` when done. */
gpu_stream *gpu_stream_take(gpu_context *context, gpu_error *error);

/* Lets a stream time its events, which on OpenCL replaces its handle. */
bool gpu_stream_make_timed(gpu_stream *stream, gpu_error *error);

/* Has later work of one of the backend's streams follow what another holds now. */
bool gpu_handle_follow(gpu_context *context, void *handle, void *leader, gpu_error *error);

/* Call before queueing a command: waits if too many are in flight, then gives it the number
 * `queued`. Until the command is queued, no mark may be set on this stream. */
bool gpu_stream_admit(gpu_stream *stream, gpu_error *error);

/* The earliest recent mark after command `sequence`, or a new one. */
const gpu_mark *gpu_stream_mark(gpu_stream *stream, uint64_t sequence, gpu_error *error);

/* Has later work of `stream` follow command `sequence` of `leader`. The host does not wait. */
bool gpu_stream_follow(gpu_stream *stream, gpu_stream *leader, uint64_t sequence, gpu_error *error);

/* Returns once command `sequence` is complete, and reports as gpu_context_report does. */
bool gpu_stream_wait(gpu_stream *stream, uint64_t sequence, gpu_error *error);

static inline bool gpu_stream_finish(gpu_stream *stream, gpu_error *error) {
  return gpu_stream_wait(stream, stream->queued, error);
}

/* The stream is idle. */
void gpu_stream_close(gpu_stream *stream);

#endif
