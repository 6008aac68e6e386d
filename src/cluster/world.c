#include "cluster/world.h"

#include <stdlib.h>
#include <string.h>

void gpu_world_reduce(const gpu_world *world, void *data, size_t count, gpu_type type,
                      const char *how) {
  const gpu_mpi *mpi = &world->mpi;
  const uintptr_t types[GPU_TYPE_COUNT] = {[GPU_I32] = mpi->INT32_T,
                                           [GPU_I64] = mpi->INT64_T,
                                           [GPU_F32] = mpi->FLOAT,
                                           [GPU_F64] = mpi->DOUBLE};
  uintptr_t extreme = strcmp(how, "min") == 0 ? mpi->MIN : mpi->MAX;
  mpi->MPI_Allreduce(gpu_mpi_marker(mpi->IN_PLACE), data, (int)count, types[type],
                     strcmp(how, "sum") == 0 ? mpi->SUM : extreme, world->communicator);
}

void gpu_world_broadcast(const gpu_world *world, void *data, size_t bytes, int root) {
  world->mpi.MPI_Bcast(data, (int)bytes, world->mpi.BYTE, root, world->communicator);
}

void gpu_world_gather(const gpu_world *world, void *all, size_t bytes) {
  const gpu_mpi *mpi = &world->mpi;
  if (world->size > 1)
    mpi->MPI_Allgather(gpu_mpi_marker(mpi->IN_PLACE), 0, mpi->BYTE, all, (int)bytes, mpi->BYTE,
                       world->communicator);
}

void gpu_world_exchange(const gpu_world *world, const void *out, size_t sent, int to, void *into,
                        size_t wanted, int from) {
  const gpu_mpi *mpi = &world->mpi;
  uintptr_t request = 0, all = world->communicator;
  void *ignored = gpu_mpi_marker(mpi->STATUS_IGNORE);
  if (to != GPU_NOBODY) mpi->MPI_Isend(out, (int)sent, mpi->BYTE, to, GPU_TAG_DATA, all, &request);
  if (from != GPU_NOBODY)
    mpi->MPI_Recv(into, (int)wanted, mpi->BYTE, from, GPU_TAG_DATA, all, ignored);
  if (to != GPU_NOBODY) mpi->MPI_Wait(&request, ignored);
}

void *gpu_world_allocate(const gpu_world *world, size_t bytes) {
  void *memory = calloc(bytes + 1, 1);
  if (memory) return memory;
  fprintf(stderr, "gpu: out of memory: rank %d cannot go on\n", world->rank + 1);
  world->mpi.MPI_Abort(world->communicator, EXIT_FAILURE);
  abort();
}
