/* Choosing how the items of kernels/engines/elementwise/ share the elements. */
#ifndef GPU_LUA_DISPATCH_SCHEDULE_H
#define GPU_LUA_DISPATCH_SCHEDULE_H

#include "lua/dispatch/layout.h"

typedef struct {
  const gpu_layout *layout; /* of the result; its type is GPU_TYPE_COUNT until it is known */
  const gpu_buffer *target; /* NULL for a new buffer */
  const gpu_buffer *const *inputs;
  int count;
  bool positions; /* the function needs each element's position */
  bool on_cpu;
} gpu_work;

/* All that tells one kernel of a function from another. */
typedef struct {
  unsigned char result, inputs[GPU_MAX_INPUTS];
  unsigned char rank;  /* 0 if all are dense and of one count */
  unsigned char lanes; /* the elements that an item takes at once */
  unsigned char tiled; /* the dimensions that the rows of its tiles cover, if it has those */
  unsigned char narrow, filters;
  /* Each operand's stride along the fastest dimension: '1', '0', or 'n' for any other. In tiles,
   * 't' is for one that is turned in local memory. */
  char steps[GPU_MAX_OPERANDS];
} gpu_schedule;

/* Also makes the walk, unless the rank is 0. */
void gpu_schedule_choose(gpu_schedule *schedule, gpu_walk *walk, const gpu_work *work);

/* How many tiles cover a walk. Their rows have 2^shift elements. */
size_t gpu_schedule_tiles(const gpu_schedule *schedule, const gpu_walk *walk, size_t *shift);

#endif
