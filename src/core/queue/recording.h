/* A list of commands that is kept in place of being queued, and can be queued many times. It holds
 * its blocks and its modules. The session frees what its owner has not. */
#ifndef GPU_CORE_RECORDING_H
#define GPU_CORE_RECORDING_H

#include "core/program/program.h"

#define GPU_MAX_RECORDED 1000000

typedef struct gpu_session gpu_session;

/* A backend's graph. Destroying one is left to a time when the streams are idle. */
typedef struct gpu_graph {
  void *handle;
  int stream; /* whose status record its kernels write */
  bool dropped;
  struct gpu_graph *sibling, *next;
} gpu_graph;

typedef struct gpu_recorded {
  enum { GPU_RECORDED_LAUNCH, GPU_RECORDED_UPLOAD, GPU_RECORDED_COPY, GPU_RECORDED_FILL } kind;
  gpu_kernel *kernel;
  gpu_launch launch;
  gpu_range to, from;
  void *data; /* what is uploaded, or the pattern, of `from.bytes` */
  int block_count;
  gpu_block **blocks; /* NULL where an argument is no buffer */
  uint64_t *generations;
  size_t run; /* commands from this one on that can be one graph; 0 inside such a run */
  gpu_graph *graphs;
  struct gpu_recorded *next;
  /* This list passes over a launch that repeats the kernel and the blocks of one shortly before it
   * in its run. A replay of a loop then has little to look at before the device can start. */
  struct gpu_recorded *next_distinct;
} gpu_recorded;

typedef struct gpu_recording {
  gpu_session *session;
  gpu_context *context; /* of its first command, unless it was given */
  gpu_recorded *first, *last, *run_start, *last_distinct;
  gpu_recorded *recent[8]; /* the last distinct launches of the run, the newest first */
  size_t count, bytes;
  bool of_finalizer;
  struct gpu_recording *outer; /* the one whose making that finalizer interrupted */
  bool takes_scratch;          /* an operation in place is making buffers of its own */
  struct gpu_recording *next, **link;
} gpu_recording;

/* Until gpu_recording_end, the session's commands go to the new recording. */
gpu_recording *gpu_recording_begin(gpu_session *session, gpu_context *context, gpu_error *error);
void gpu_recording_end(gpu_recording *recording);

/* In place of gpu_launch_queue, gpu_upload, gpu_copy and gpu_fill. */
bool gpu_record_launch(gpu_kernel *kernel, const gpu_launch *launch, gpu_block *const *blocks,
                       gpu_error *error);
bool gpu_record_upload(gpu_range to, const void *from, gpu_error *error);
bool gpu_record_copy(gpu_range to, gpu_range from, gpu_error *error);
bool gpu_record_fill(gpu_range to, const void *pattern, size_t pattern_size, gpu_error *error);

/* Neither calls the driver. */
void gpu_recording_drop(gpu_recording *recording);
void gpu_recordings_close(gpu_session *session);

/* replay.c */

/* Queues all the commands, or none if one of their blocks has been freed. */
bool gpu_recording_replay(gpu_recording *recording, gpu_error *error);

/* Frees the dropped graphs. Without `release`, the driver is not called. */
void gpu_graphs_sweep(gpu_context *context, bool release);

#endif
