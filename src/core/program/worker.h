/* A thread that runs a session's jobs one after another, and ends when there are none. */
#ifndef GPU_CORE_WORKER_H
#define GPU_CORE_WORKER_H

#include "core/types.h"

/* Where no thread can start, the job runs at once. */
void gpu_worker_add(gpu_worker *worker, gpu_job *job);

/* It can fail with GPU_INTERRUPTED. */
bool gpu_job_wait(gpu_session *session, const gpu_job *job, gpu_error *error);

/* Forgets the jobs that have not begun, and waits for the one that has. */
void gpu_worker_close(gpu_worker *worker);

/* The same for all workers, when the process exits. */
void gpu_workers_stop(void);

#endif
