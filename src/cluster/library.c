#include "cluster/library.h"

#include <stdlib.h>

#ifdef __APPLE__
#define LIBRARY(name, number) name "." number ".dylib"
#else
#define LIBRARY(name, number) name ".so." number
#endif

const gpu_mpi_kind gpu_mpi_kinds[GPU_MPI_KINDS] = {
    {"Open MPI", (const char *const[]){LIBRARY("libmpi", "40"), NULL}},
    {"MPICH", (const char *const[]){LIBRARY("libmpi", "12"), LIBRARY("libmpich", "12"), NULL}}};

gpu_launcher gpu_launcher_find(void) {
  /* The first two are also set inside a Slurm job, where the last may be left from `srun`. */
  static const gpu_launcher known[] = {{"OMPI_COMM_WORLD_SIZE", 0, GPU_OPEN_MPI},
                                       {"PMI_SIZE", 0, GPU_MPICH},
                                       {"SLURM_STEP_NUM_TASKS", 0, GPU_MPI_KINDS}};
  char text[32];
  for (size_t i = 0; i < GPU_COUNT(known); i++)
    if (gpu_os_variable(known[i].variable, text, sizeof text))
      return (gpu_launcher){known[i].variable, (int)strtol(text, NULL, 10), known[i].kind};
  return (gpu_launcher){NULL, 1, GPU_MPI_KINDS};
}

static bool load(void *library, gpu_mpi *mpi, gpu_error *error) {
#define SYMBOL(name, parameters) {#name, offsetof(gpu_mpi, name)},
#define OBJECT(name, open_mpi, mpich) {#open_mpi, offsetof(gpu_mpi, name)},
#define OF_OPEN_MPI(name, open_mpi, mpich) mpi->name = (uintptr_t)(open_mpi);
#define OF_MPICH(name, open_mpi, mpich) mpi->name = (uintptr_t)(mpich);
  static const gpu_symbol functions[] = {GPU_MPI_FUNCTIONS(SYMBOL, uintptr_t)};
  static const gpu_symbol objects[] = {GPU_MPI_HANDLES(OBJECT)};
  if (!gpu_symbols_load(library, functions, GPU_COUNT(functions), mpi, error)) return false;
  if (gpu_os_library_symbol(library, objects[0].name)) {
    GPU_MPI_NUMBERS(OF_OPEN_MPI)
    return gpu_symbols_load(library, objects, GPU_COUNT(objects), mpi, error);
  }
  GPU_MPI_HANDLES(OF_MPICH)
  GPU_MPI_NUMBERS(OF_MPICH)
  return true;
}

/* A program that links Open MPI may have its own copies of the handles' objects, so they are looked
 * up through the program. */
bool gpu_mpi_adopt(gpu_mpi *mpi) {
  gpu_error ignored;
  int initialized = 0;
  void *program = gpu_os_library_program();
  if (program && load(program, mpi, &ignored)) mpi->MPI_Initialized(&initialized);
  return initialized;
}

bool gpu_mpi_open(gpu_launcher launcher, gpu_mpi *mpi, gpu_error *error) {
  char file[GPU_PATH_SIZE];
  if (gpu_os_variable("GPU_MPI", file, sizeof file) && file[0]) {
    void *library = gpu_os_library_open(file, error);
    return (library && load(library, mpi, error)) ||
           gpu_fail(error, GPU_NOT_SUPPORTED, "GPU_MPI names no library of MPI: %s", error->text);
  }
  void *program = gpu_os_library_program();
  if (program && load(program, mpi, error)) return true;
  for (int kind = 0; kind < GPU_MPI_KINDS; kind++) {
    if (launcher.kind != kind && launcher.kind != GPU_MPI_KINDS) continue;
    void *library = gpu_os_library_open_any(gpu_mpi_kinds[kind].files, error);
    if (library && load(library, mpi, error)) return true;
  }
  return gpu_fail(error, GPU_NOT_SUPPORTED,
                  "%s shows a job of %d processes, but %s does not load: %s; install it, or name "
                  "its library in GPU_MPI",
                  launcher.variable, launcher.size,
                  launcher.kind == GPU_MPI_KINDS ? "MPI" : gpu_mpi_kinds[launcher.kind].name,
                  error->text);
}
