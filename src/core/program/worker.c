#include "core/program/worker.h"

#define POLL_SECONDS 1e-3
#define EXIT_SECONDS 60 /* for a compiler that never returns */

static gpu_os_mutex mutex;
static int running;
static bool stopped;
static gpu_worker *unjoined;

static void work(void *argument) {
  gpu_worker *worker = argument;
  gpu_os_lock(&mutex);
  while (worker->waiting && !stopped) {
    gpu_job *job = worker->waiting;
    worker->waiting = job->next;
    gpu_os_unlock(&mutex);
    job->run(job);
    gpu_os_flag_set(&job->done, true);
    gpu_os_lock(&mutex);
  }
  worker->running = false;
  running--;
  gpu_os_unlock(&mutex);
}

/* The process's exit may have joined it first. */
static void join(gpu_worker *worker) {
  gpu_os_lock(&mutex);
  gpu_worker **link = &unjoined;
  while (*link && *link != worker) link = &(*link)->next;
  bool joins = *link != NULL;
  if (joins) *link = worker->next;
  gpu_os_unlock(&mutex);
  if (joins) gpu_os_thread_join(&worker->thread);
}

void gpu_worker_add(gpu_worker *worker, gpu_job *job) {
  gpu_os_lock(&mutex);
  gpu_job **link = &worker->waiting;
  while (*link) link = &(*link)->next;
  *link = job;
  bool starts = !worker->running;
  worker->running = true;
  running += starts;
  gpu_os_unlock(&mutex);
  if (!starts) return;
  join(worker);
  worker->started = gpu_os_thread_start(&worker->thread, work, worker);
  if (!worker->started) {
    work(worker);
    return;
  }
  gpu_os_lock(&mutex);
  worker->next = unjoined;
  unjoined = worker;
  gpu_os_unlock(&mutex);
}

bool gpu_job_wait(gpu_session *session, const gpu_job *job, gpu_error *error) {
  for (bool first = true; !gpu_os_flag_get(&job->done); first = false) {
    if (session->interrupted(session, first))
      return gpu_fail(error, GPU_INTERRUPTED, "the compiler goes on");
    gpu_os_sleep(POLL_SECONDS);
  }
  return true;
}

void gpu_worker_close(gpu_worker *worker) {
  if (!worker->started || gpu_os_forked()) return;
  gpu_os_lock(&mutex);
  worker->waiting = NULL;
  gpu_os_unlock(&mutex);
  join(worker);
}

void gpu_workers_stop(void) {
  double deadline = gpu_os_now() + EXIT_SECONDS;
  for (bool busy = true; busy && gpu_os_now() < deadline;) {
    gpu_os_lock(&mutex);
    stopped = true;
    busy = running > 0;
    /* A compiler's thread-local destructors must not run beside its global ones. */
    for (; !busy && unjoined; unjoined = unjoined->next) gpu_os_thread_join(&unjoined->thread);
    gpu_os_unlock(&mutex);
    if (busy) gpu_os_sleep(POLL_SECONDS);
  }
}
