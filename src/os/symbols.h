/* How every outside library is reached: it is opened at run time, and a table of pointers is filled
 * from a list of its functions. spec/headers/ holds each such list against the library's header. */
#ifndef GPU_OS_SYMBOLS_H
#define GPU_OS_SYMBOLS_H

#include "os/os.h"

/* One function of a library, and the offset of its pointer in a table. */
typedef struct {
  const char *name;
  size_t offset;
} gpu_symbol;

/* Fails with `no device` if a function is missing. */
bool gpu_symbols_load(void *library, const gpu_symbol *symbols, size_t count, void *table,
                      gpu_error *error);

/* Fills the table from the first of `files`, which ends with NULL, that opens. */
bool gpu_symbols_open(const char *const *files, const gpu_symbol *symbols, size_t count,
                      void *table, gpu_error *error);

/* The file that an entry of a filled table comes from. */
void gpu_symbol_path(const void *entry, char path[GPU_PATH_SIZE]);

#endif
