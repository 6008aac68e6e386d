/* Before any data moves, the ranks compare what they are about to do, so that a disagreement is an
 * error and never a wait without end. docs/cluster.md describes the notes that this sends. */
#ifndef GPU_CLUSTER_AGREEMENT_H
#define GPU_CLUSTER_AGREEMENT_H

#include "cluster/world.h"

#define GPU_HALF_SIZE 192

/* One half of an exchange. */
typedef struct {
  int rank;                 /* or GPU_NOBODY */
  char what[GPU_HALF_SIZE]; /* its buffer's type and shape */
} gpu_half;

/* What this rank knows of another, since the last call that all ranks made. */
typedef struct gpu_peer gpu_peer;

typedef struct {
  const gpu_world *world;
  uint64_t round; /* how many such calls there have been */
  gpu_peer *peers;
} gpu_agreement;

void gpu_agreement_open(gpu_agreement *self, const gpu_world *world);

/* Waits for all ranks. Unless they give the same text, it fails on each with the first line that
 * differs. */
bool gpu_agree(gpu_agreement *self, const char *text, size_t size, gpu_error *error);

typedef enum {
  GPU_EXCHANGE_AGREED,
  GPU_EXCHANGE_MISMATCHED, /* a peer has another buffer, and knows it too */
  GPU_EXCHANGE_STUCK /* a peer will never take part; call gpu_agree with the error's text next */
} gpu_exchange_outcome;

/* Waits for the one or two peers of an exchange. A half that cannot go ahead loses its rank. The
 * other must still be carried out, since its peer counts on that. */
gpu_exchange_outcome gpu_agree_exchange(gpu_agreement *self, gpu_half *out, gpu_half *into,
                                        gpu_error *error);

#endif
