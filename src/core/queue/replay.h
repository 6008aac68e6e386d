/* Queueing a recording: each run of launches as a graph where the backend has them, and all else
 * as it was first asked for. */
#ifndef GPU_CORE_REPLAY_H
#define GPU_CORE_REPLAY_H

#include "core/types.h"

/* Queues all the commands, or none if one of their blocks has been freed. */
bool gpu_recording_replay(gpu_recording *recording, gpu_error *error);

#endif
