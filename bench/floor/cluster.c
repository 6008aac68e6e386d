/* A sum over all ranks in plain C: through pinned memory and MPI, and through NCCL. It is loaded
 * into a rank that has joined its cluster, and uses the same card. */
#include "backend/nccl/api.h"

#include <cuda_runtime.h>
#include <lauxlib.h>
#include <mpi.h>
#include <stdlib.h>

#define MOST_BYTES (64 << 20)
#define CHECK(call) ((call) == 0 ? (void)0 : abort())

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(result, name, parameters) result name parameters;
#define CONSTANT(name, value) name = (value),
GPU_NCCL_FUNCTIONS(DECLARE, gpu_nccl_id)
enum { GPU_NCCL_CONSTANTS(CONSTANT) };

static float *on_card, *pinned;
static cudaStream_t stream;
static void *ranks;

/* Takes whether to start NCCL. */
int floor_open(lua_State *L) {
  int rank, size;
  gpu_nccl_id id;
  CHECK(cudaMalloc((void **)&on_card, MOST_BYTES));
  CHECK(cudaMemset(on_card, 0, MOST_BYTES));
  CHECK(cudaMallocHost((void **)&pinned, MOST_BYTES));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (!lua_toboolean(L, 1)) return 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) CHECK(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  CHECK(ncclCommInitRank(&ranks, size, id, rank));
  return 0;
}

/* Takes the count of floats, and how many sums to make before one wait. */
int floor_reduce(lua_State *L) {
  size_t count = (size_t)luaL_checkinteger(L, 1), bytes = count * sizeof(float);
  for (lua_Integer left = luaL_checkinteger(L, 2); left > 0; left--) {
    if (ranks) {
      uintptr_t values = (uintptr_t)on_card;
      CHECK(ncclAllReduce(values, values, count, ncclFloat32, ncclSum, ranks, stream));
      continue;
    }
    CHECK(cudaMemcpyAsync(pinned, on_card, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    MPI_Allreduce(MPI_IN_PLACE, pinned, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(cudaMemcpyAsync(on_card, pinned, bytes, cudaMemcpyHostToDevice, stream));
  }
  CHECK(cudaStreamSynchronize(stream));
  return 0;
}
