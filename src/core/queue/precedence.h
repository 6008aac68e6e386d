/* Which commands of a run must wait for which, so that a graph can run the others side by side. */
#ifndef GPU_CORE_PRECEDENCE_H
#define GPU_CORE_PRECEDENCE_H

#include "core/types.h"

/* Sets `after` in the node of each command of the run that starts at `first`. */
void gpu_precedence_find(const gpu_recorded *first, gpu_node *nodes);

#endif
