/* Finding the launcher that started this process, and the MPI that goes with it. */
#ifndef GPU_CLUSTER_LIBRARY_H
#define GPU_CLUSTER_LIBRARY_H

#include "cluster/api.h"
#include "os/symbols.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_MPI_POINTER(name, parameters) int(*name) parameters;
#define GPU_MPI_WORD(name, open_mpi, mpich) uintptr_t name;

typedef struct {
  GPU_MPI_FUNCTIONS(GPU_MPI_POINTER, uintptr_t)
  GPU_MPI_HANDLES(GPU_MPI_WORD)
  GPU_MPI_NUMBERS(GPU_MPI_WORD)
} gpu_mpi;

typedef struct {
  const char *name;
  const char *const *files;
} gpu_mpi_kind;

enum { GPU_OPEN_MPI, GPU_MPICH, GPU_MPI_KINDS };
extern const gpu_mpi_kind gpu_mpi_kinds[GPU_MPI_KINDS];

typedef struct {
  const char *variable; /* that shows it; NULL if there is none */
  int size;             /* of the job that it started */
  int kind;             /* GPU_MPI_KINDS if it serves either */
} gpu_launcher;

gpu_launcher gpu_launcher_find(void);

/* Fills the table from an MPI that the program itself has initialised, if there is one. */
bool gpu_mpi_adopt(gpu_mpi *mpi);

/* Fills the table from the file that GPU_MPI names, or else from the launcher's library. */
bool gpu_mpi_open(gpu_launcher launcher, gpu_mpi *mpi, gpu_error *error);

#endif
