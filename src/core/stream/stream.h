/* A context's queues of work: numbering their commands, and having one follow another. */
#ifndef GPU_CORE_STREAM_H
#define GPU_CORE_STREAM_H

#include "core/stream/fence.h"
#include "core/stream/handle.h"

/* Opens the context's next stream: a new one, or with `borrowed` the host's. */
gpu_stream *gpu_stream_open(gpu_context *context, void *const *borrowed, gpu_error *error);

/* A stream other than the main one, with one more owner, who lowers `owners` when done. */
gpu_stream *gpu_stream_take(gpu_context *context, gpu_error *error);

/* Call before queueing a command: waits if too many are in flight, then gives it the number
 * `queued`. Until the command is queued, no fence may be set on this stream. */
bool gpu_stream_admit(gpu_stream *stream, gpu_error *error);

/* The earliest recent fence after command `sequence`, or a new one. */
const gpu_fence *gpu_stream_fence(gpu_stream *stream, uint64_t sequence, gpu_error *error);

/* Has later work of `stream` follow command `sequence` of `leader`. The CPU does not wait. */
bool gpu_stream_follow(gpu_stream *stream, gpu_stream *leader, uint64_t sequence, gpu_error *error);

/* The stream is idle. */
void gpu_stream_close(gpu_stream *stream);

#endif
