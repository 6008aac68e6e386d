/* Blocks that outlive their holders, because the host has borrowed them or owns them. */
#ifndef GPU_CORE_LOAN_H
#define GPU_CORE_LOAN_H

#include "core/types.h"

/* Keeps the memory, past its holders and its session, until gpu_share_return. Any thread may call
 * that. */
void gpu_share_lend(gpu_block *block);
void gpu_share_return(gpu_block *block);

/* Lets go of the kept blocks whose use is over, and runs their callbacks. */
bool gpu_share_sweep(gpu_context *context, bool may_block, gpu_error *error);

/* Runs the remaining callbacks, and leaves the lent blocks to their borrowers. */
void gpu_share_close(gpu_context *context);

#endif
