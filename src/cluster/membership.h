/* This process's place in the job that a launcher started. It joins once, and leaves as MPI ends.
 */
#ifndef GPU_CLUSTER_MEMBERSHIP_H
#define GPU_CLUSTER_MEMBERSHIP_H

#include "cluster/agreement.h"

typedef struct {
  gpu_world world; /* with a size of 1 it has no MPI */
  gpu_agreement agreement;
  int neighbours; /* the ranks before this one that are on its machine */
} gpu_membership;

/* Gives the process's one membership, which is this thread's until gpu_membership_release. The
 * first call waits for all ranks. */
gpu_membership *gpu_membership_acquire(gpu_error *error);
void gpu_membership_release(void);

#endif
