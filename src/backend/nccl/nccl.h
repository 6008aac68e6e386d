/* Moving memory between the devices of several processes, with NCCL on CUDA or RCCL on HIP. */
#ifndef GPU_BACKEND_NCCL_H
#define GPU_BACKEND_NCCL_H

#include "backend/backend.h"
#include "backend/nccl/api.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_NCCL_POINTER(result, name, parameters) result(*name) parameters;

/* One device's place among the ranks. It lasts as long as the process. */
typedef struct {
  GPU_NCCL_FUNCTIONS(GPU_NCCL_POINTER, gpu_nccl_id)
  const gpu_device *device;
  void *communicator;
} gpu_nccl;

/* What all ranks do together, or for an exchange, two or three of them. Ranks count from 0. */
typedef struct {
  enum { GPU_COLLECTIVE_REDUCE, GPU_COLLECTIVE_BROADCAST, GPU_COLLECTIVE_EXCHANGE } kind;
  gpu_type type;   /* of a reduction: i32, i64, f32 or f64. The others move bytes. */
  const char *how; /* "sum", "min" or "max" */
  /* An exchange sends the first part and receives the second, each unless its rank is negative.
   * The others work on the second in place, and its rank is the root. */
  struct {
    gpu_memory memory;
    size_t count;
    int rank;
  } out, into;
} gpu_collective;

/* Loads the file that GPU_NCCL names, or else the backend's library. */
bool gpu_nccl_load(gpu_nccl *self, const gpu_device *device, gpu_error *error);

/* One rank makes an id. All then join with it, and wait for each other. */
bool gpu_nccl_make_id(const gpu_nccl *self, gpu_nccl_id *id, gpu_error *error);
bool gpu_nccl_join(gpu_nccl *self, const gpu_nccl_id *id, int rank, int size, gpu_error *error);

bool gpu_nccl_queue(const gpu_nccl *self, void *stream, const gpu_collective *work,
                    gpu_error *error);

#endif
