/* The terminal that standard output goes to. */
#ifndef GPU_OS_TERMINAL_H
#define GPU_OS_TERMINAL_H

#include <stdbool.h>

typedef struct {
  int columns, rows; /* 0 where they are unknown */
  bool takes_escapes, takes_utf8;
} gpu_os_terminal;

/* All zeros if standard output is no terminal, but for `takes_utf8`. */
gpu_os_terminal gpu_os_find_terminal(void);

#endif
