// Compiles only if the declarations of MPI agree with mpi.h, of Open MPI or of MPICH. Run, it also
// compares the constants, some of which are addresses.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "cluster/api.h"
#include "same_call.hpp"

#include <mpi.h>

#ifdef OPEN_MPI
using Handle = void *;
#define HANDLE(name, open_mpi, mpich) &&MPI_##name == static_cast<void *>(&(open_mpi))
#define NUMBER(name, open_mpi, mpich) &&(intptr_t)(MPI_##name) == (open_mpi)
#else
using Handle = int;
#define HANDLE(name, open_mpi, mpich) &&MPI_##name == (mpich)
#define NUMBER(name, open_mpi, mpich) &&(intptr_t)(MPI_##name) == (mpich)
#endif

#define FUNCTION(name, parameters) CHECK_FUNCTION(int, name, parameters)
GPU_MPI_FUNCTIONS(FUNCTION, Handle)
static_assert(MPI_MAX_PROCESSOR_NAME <= GPU_MPI_NAME_SIZE);

int main() {
  return true GPU_MPI_HANDLES(HANDLE) GPU_MPI_NUMBERS(NUMBER) ? 0 : 1;
}
