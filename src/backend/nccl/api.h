/* What is used of NCCL. RCCL has the same names and numbers. */
#ifndef GPU_NCCL_API_H
#define GPU_NCCL_API_H

#include <stddef.h>
#include <stdint.h>

/* ncclUniqueId, which is passed by value. */
typedef struct {
  char internal[128];
} gpu_nccl_id;

/* X(name, value) */
#define GPU_NCCL_CONSTANTS(X)                                                                      \
  X(ncclUint8, 1)                                                                                  \
  X(ncclInt32, 2)                                                                                  \
  X(ncclInt64, 4)                                                                                  \
  X(ncclFloat32, 7)                                                                                \
  X(ncclFloat64, 8)                                                                                \
  X(ncclSum, 0)                                                                                    \
  X(ncclMax, 2)                                                                                    \
  X(ncclMin, 3)

/* X(result, name, parameters), where ID is the type of an id. An `int` is 0 or an error's number.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPU_NCCL_FUNCTIONS(X, ID)                                                                  \
  X(const char *, ncclGetErrorString, (int))                                                       \
  X(int, ncclGetUniqueId, (ID *))                                                                  \
  X(int, ncclCommInitRank, (void **, int, ID, int))                                                \
  X(int, ncclGroupStart, (void))                                                                   \
  X(int, ncclGroupEnd, (void))                                                                     \
  X(int, ncclAllReduce, (uintptr_t, uintptr_t, size_t, int, int, void *, void *))                  \
  X(int, ncclBroadcast, (uintptr_t, uintptr_t, size_t, int, int, void *, void *))                  \
  X(int, ncclSend, (uintptr_t, size_t, int, int, void *, void *))                                  \
  X(int, ncclRecv, (uintptr_t, size_t, int, int, void *, void *))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
