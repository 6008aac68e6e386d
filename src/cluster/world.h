/* The processes of a job, and moving the CPU's memory between them. Ranks count from 0 here. Each
 * call waits until its memory is free again, and no size reaches 2^31 bytes. */
#ifndef GPU_CLUSTER_WORLD_H
#define GPU_CLUSTER_WORLD_H

#include "base/element.h"
#include "cluster/library.h"

#define GPU_NOBODY (-1)

enum { GPU_TAG_DATA, GPU_TAG_NOTE };

typedef struct {
  gpu_mpi mpi;
  uintptr_t communicator; /* our own, so that the program's messages and ours never meet */
  int rank, size;
} gpu_world;

/* The type is i32, i64, f32 or f64, and `how` is "sum", "min" or "max". */
void gpu_world_reduce(const gpu_world *world, void *data, size_t count, gpu_type type,
                      const char *how);
void gpu_world_broadcast(const gpu_world *world, void *data, size_t bytes, int root);

/* `all` has `bytes` for each rank, and this one's are filled in. */
void gpu_world_gather(const gpu_world *world, void *all, size_t bytes);

void gpu_world_exchange(const gpu_world *world, const void *out, size_t sent, int to, void *into,
                        size_t wanted, int from);

/* Zeroed memory in the middle of a step that all ranks take, where a failure can only end the job.
 */
void *gpu_world_allocate(const gpu_world *world, size_t bytes);

/* One of MPI's addresses that stand for something else. */
static inline void *gpu_mpi_marker(uintptr_t number) {
  return (void *)number; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
