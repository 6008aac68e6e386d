/* Memory that the host can reach: its own under a block, and ours in its hands. */
#ifndef GPU_CORE_SHARE_H
#define GPU_CORE_SHARE_H

#include "core/stream/stream.h"

typedef struct gpu_block gpu_block;

/* All zeros is a block that only we know. */
typedef struct {
  bool known;   /* the host has its handle */
  bool foreign; /* the host owns it */
  bool read_only;
  bool was_lent;
  size_t acquired;
  size_t loans; /* under the contexts' lock, as is `orphaned` */
  bool orphaned;
  void (*release)(void *user);
  void *user;
} gpu_share;

/* A block with one holder over the host's memory. It may start before `*memory`, so that it is
 * aligned as the pool's are; `memory` is then moved to match. */
gpu_block *gpu_share_wrap(gpu_context *context, gpu_memory *memory, size_t bytes, gpu_error *error);

/* The host learns of the block. On a borrowed stream its next work follows ours. */
bool gpu_share_show(gpu_block *block, gpu_error *error);

/* Bracket the host's use of a block on one of its own streams. They do not wait. */
bool gpu_share_acquire(gpu_block *block, void *stream, gpu_error *error);
bool gpu_share_release(gpu_block *block, void *stream, gpu_error *error);

/* Keeps the memory, past its holders and its session, until gpu_share_return. Any thread may call
 * that. */
void gpu_share_lend(gpu_block *block);
void gpu_share_return(gpu_block *block);

/* Whether a script may use the block now. */
bool gpu_share_permits(const gpu_block *block, bool writes, gpu_error *error);

/* For a known block that has lost its holders: true if it must wait for gpu_share_sweep. One that
 * is still acquired stays until the context closes. */
bool gpu_share_keeps(gpu_block *block);

/* Lets go of the kept blocks whose use is over, and runs their callbacks. */
bool gpu_share_sweep(gpu_context *context, bool may_block, gpu_error *error);

/* Runs the remaining callbacks, and leaves the lent blocks to their borrowers. */
void gpu_share_close(gpu_context *context);

#endif
