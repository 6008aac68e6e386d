/* What an ELF library asks of the loader, read from its file without loading it. On a system whose
 * libraries are not ELF, nothing is read and nothing counts as loaded. */
#ifndef GPU_OS_ELF_H
#define GPU_OS_ELF_H

#include "os/os.h"

typedef struct {
  char needed[GPU_PATH_SIZE];  /* the libraries that it needs, each followed by ':' */
  char folders[GPU_PATH_SIZE]; /* its run path, likewise, with $ORIGIN filled in */
  /* DT_RPATH comes before LD_LIBRARY_PATH and serves the dependencies too. DT_RUNPATH does not. */
  bool is_rpath;
  uint64_t versions, symbols; /* how many symbol versions it defines, and symbols it names */
} gpu_elf_library;

/* False unless the file is a library for this program's processor. */
bool gpu_elf_read(const char *path, gpu_elf_library *library);

/* Whether the loader would answer this name with a library that is in the process already. */
bool gpu_elf_is_loaded(const char *name);

/* The path with its links followed, which ends with the library's full version. */
void gpu_elf_real_path(const char *path, char real[GPU_PATH_SIZE]);

#endif
