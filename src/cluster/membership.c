#include "cluster/membership.h"

#include <stdlib.h>
#include <string.h>

static gpu_os_mutex mutex;
static gpu_membership membership = {.world.size = 1};
static enum { OUTSIDE, JOINED, FAILED } standing;
static gpu_error failure;
static gpu_os_flag has_left;

/* MPI calls these as it ends. Ranks that still make calls are told, until all have ended. */
static int say_goodbye(uintptr_t communicator, int key, void *value, void *extra) {
  (void)communicator, (void)key, (void)value, (void)extra;
  static const char text[] = "has ended";
  gpu_error ignored;
  while (!gpu_agree(&membership.agreement, text, strlen(text), &ignored)) continue;
  gpu_os_flag_set(&has_left, true);
  return 0;
}

static int copy_nothing(uintptr_t communicator, int key, void *extra, void *from, void *to,
                        int *copied) {
  (void)communicator, (void)key, (void)extra, (void)from, (void)to;
  *copied = 0;
  return 0;
}

/* After a failure MPI is left as it is, and the launcher then ends the other ranks at once. */
static void finalize(void) {
  int finalized = 0;
  if (gpu_os_forked()) return;
  fflush(NULL);
  membership.world.mpi.MPI_Finalized(&finalized);
  if (!finalized) membership.world.mpi.MPI_Finalize();
}

static void initialize(const gpu_mpi *mpi) {
  int initialized = 0, provided = 0;
  mpi->MPI_Initialized(&initialized);
  if (initialized) return;
  gpu_os_watch_forks();
  gpu_os_host_save();
  mpi->MPI_Init_thread(NULL, NULL, (int)mpi->THREAD_SERIALIZED, &provided);
  gpu_os_host_restore();
  gpu_os_at_success(finalize);
}

static int count_neighbours(const gpu_world *world) {
  char(*names)[GPU_MPI_NAME_SIZE] = gpu_world_allocate(world, (size_t)world->size * sizeof *names);
  int length = 0, count = 0;
  world->mpi.MPI_Get_processor_name(names[world->rank], &length);
  gpu_world_gather(world, names, sizeof *names);
  for (int rank = 0; rank < world->rank; rank++)
    count += strncmp(names[rank], names[world->rank], sizeof *names) == 0;
  free(names);
  return count;
}

static void enter(gpu_world *world) {
  const gpu_mpi *mpi = &world->mpi;
  mpi->MPI_Comm_dup(mpi->COMM_WORLD, &world->communicator);
  mpi->MPI_Comm_set_errhandler(world->communicator, mpi->ERRORS_ARE_FATAL);
  mpi->MPI_Comm_rank(world->communicator, &world->rank);
  membership.neighbours = count_neighbours(world);
  gpu_agreement_open(&membership.agreement, world);
  int key = 0;
  mpi->MPI_Comm_create_keyval((void *)(uintptr_t)copy_nothing, (void *)(uintptr_t)say_goodbye, &key,
                              NULL);
  mpi->MPI_Comm_set_attr(mpi->COMM_SELF, key, NULL);
}

static bool join(gpu_world *world, gpu_error *error) {
  gpu_mpi *mpi = &world->mpi;
  gpu_launcher launcher = gpu_launcher_find();
  if (!gpu_mpi_adopt(mpi)) {
    if (launcher.size <= 1) return true;
    if (!gpu_mpi_open(launcher, mpi, error)) return false;
    initialize(mpi);
  }
  int finalized = 0;
  mpi->MPI_Finalized(&finalized);
  if (finalized) return gpu_fail(error, GPU_NOT_ALLOWED, "the host has finalised MPI");
  mpi->MPI_Comm_size(mpi->COMM_WORLD, &world->size);
  if (world->size > 1) enter(world);
  if (world->size > 1 || launcher.size <= 1) return true;
  char path[GPU_PATH_SIZE];
  gpu_symbol_path(&mpi->MPI_Initialized, path);
  return gpu_fail(error, GPU_NOT_SUPPORTED,
                  "%s shows a job of %d processes, but %s makes this one rank 1 of 1; use the "
                  "launcher of that MPI, or name the launcher's library in GPU_MPI",
                  launcher.variable, launcher.size, path);
}

gpu_membership *gpu_membership_acquire(gpu_error *error) {
  gpu_os_lock(&mutex);
  if (standing == OUTSIDE) standing = join(&membership.world, &failure) ? JOINED : FAILED;
  if (standing == FAILED)
    *error = failure;
  else if (gpu_os_flag_get(&has_left))
    gpu_error_set(error, GPU_NOT_ALLOWED, "the host has finalised MPI");
  else
    return &membership;
  gpu_os_unlock(&mutex);
  return NULL;
}

void gpu_membership_release(void) {
  gpu_os_unlock(&mutex);
}
