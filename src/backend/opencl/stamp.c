#include "backend/opencl/stamp.h"

#include <stdlib.h>

typedef struct {
  double start, end;
} stamp;

static stamp *stamp_of(void *event) {
  return (stamp *)((char *)event - 1);
}

bool gpu_opencl_stamp(void **event, gpu_error *error) {
  stamp *own = *event ? stamp_of(*event) : gpu_allocate(sizeof *own, error);
  if (!own) return false;
  *own = (stamp){own->end, gpu_os_now()};
  *event = (char *)own + 1;
  return true;
}

double gpu_opencl_stamp_elapsed(void *from, void *to) {
  return stamp_of(to)->end - (from ? stamp_of(from)->end : stamp_of(to)->start);
}

void gpu_opencl_stamp_destroy(void *event) {
  free(stamp_of(event));
}
