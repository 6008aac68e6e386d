/* What is used of MPI. Its two binary interfaces have the same functions, but a handle is an
 * address in Open MPI's and an `int` in MPICH's. Both pass in one word, so the module calls either
 * with `uintptr_t` for H, and clears each handle that a call is to fill. */
#ifndef GPU_CLUSTER_API_H
#define GPU_CLUSTER_API_H

#include <stddef.h>
#include <stdint.h>

/* X(name, parameters). A failure ends the job. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPU_MPI_FUNCTIONS(X, H)                                                                    \
  X(MPI_Initialized, (int *))                                                                      \
  X(MPI_Finalized, (int *))                                                                        \
  X(MPI_Init_thread, (int *, char ***, int, int *))                                                \
  X(MPI_Finalize, (void))                                                                          \
  X(MPI_Abort, (H, int))                                                                           \
  X(MPI_Comm_dup, (H, H *))                                                                        \
  X(MPI_Comm_rank, (H, int *))                                                                     \
  X(MPI_Comm_size, (H, int *))                                                                     \
  X(MPI_Comm_set_errhandler, (H, H))                                                               \
  X(MPI_Comm_create_keyval, (void *, void *, int *, void *))                                       \
  X(MPI_Comm_set_attr, (H, int, void *))                                                           \
  X(MPI_Get_processor_name, (char *, int *))                                                       \
  X(MPI_Allreduce, (const void *, void *, int, H, H, H))                                           \
  X(MPI_Iallreduce, (const void *, void *, int, H, H, H, H *))                                     \
  X(MPI_Allgather, (const void *, int, H, void *, int, H, H))                                      \
  X(MPI_Bcast, (void *, int, H, int, H))                                                           \
  X(MPI_Send, (const void *, int, H, int, int, H))                                                 \
  X(MPI_Isend, (const void *, int, H, int, int, H, H *))                                           \
  X(MPI_Recv, (void *, int, H, int, int, H, void *))                                               \
  X(MPI_Iprobe, (int, int, H, int *, void *))                                                      \
  X(MPI_Test, (H *, int *, void *))                                                                \
  X(MPI_Wait, (H *, void *))
/* NOLINTEND(bugprone-macro-parentheses) */

/* X(name, the object whose address it is in Open MPI, its number in MPICH) */
#define GPU_MPI_HANDLES(X)                                                                         \
  X(COMM_WORLD, ompi_mpi_comm_world, 0x44000000)                                                   \
  X(COMM_SELF, ompi_mpi_comm_self, 0x44000001)                                                     \
  X(ERRORS_ARE_FATAL, ompi_mpi_errors_are_fatal, 0x54000000)                                       \
  X(BYTE, ompi_mpi_byte, 0x4c00010d)                                                               \
  X(INT32_T, ompi_mpi_int32_t, 0x4c000439)                                                         \
  X(INT64_T, ompi_mpi_int64_t, 0x4c00083a)                                                         \
  X(FLOAT, ompi_mpi_float, 0x4c00040a)                                                             \
  X(DOUBLE, ompi_mpi_double, 0x4c00080b)                                                           \
  X(MAX, ompi_mpi_op_max, 0x58000001)                                                              \
  X(MIN, ompi_mpi_op_min, 0x58000002)                                                              \
  X(SUM, ompi_mpi_op_sum, 0x58000003)

/* X(name, its number in Open MPI, its number in MPICH) */
#define GPU_MPI_NUMBERS(X)                                                                         \
  X(IN_PLACE, 1, -1) X(STATUS_IGNORE, 0, 1) X(ANY_SOURCE, -1, -2) X(THREAD_SERIALIZED, 2, 2)

#define GPU_MPI_NAME_SIZE 256 /* no less than MPI_MAX_PROCESSOR_NAME */

#endif
