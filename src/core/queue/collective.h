/* Work that the devices of several processes do together, in the order of each one's stream. */
#ifndef GPU_CORE_COLLECTIVE_H
#define GPU_CORE_COLLECTIVE_H

#include "backend/nccl/nccl.h"
#include "core/types.h"

/* It reads `out` and writes `into`, of which an exchange may lack either. */
bool gpu_collective_queue(const gpu_nccl *nccl, const gpu_collective *work, gpu_block *out,
                          gpu_block *into, gpu_error *error);

#endif
