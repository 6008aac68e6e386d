/* Timed events for a device that has no timer, as under Mesa 22's Rusticl, whose times are all 0.
 * The CPU waits for the stream and reads its own clock. Such a stamp stands in for the driver's
 * event, and is told from one by its odd address. */
#ifndef GPU_OPENCL_STAMP_H
#define GPU_OPENCL_STAMP_H

#include "backend/opencl/private.h"

static inline bool gpu_opencl_is_stamp(const void *event) {
  return (uintptr_t)event & 1;
}

/* Call once the stream has finished. The stamp's earlier time becomes the start of what it has
 * timed. */
bool gpu_opencl_stamp(void **event, gpu_error *error);

/* As the slot `event_elapsed`. */
double gpu_opencl_stamp_elapsed(void *from, void *to);

void gpu_opencl_stamp_destroy(void *event);

#endif
