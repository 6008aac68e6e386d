/* What a file holds. */
#ifndef GPU_FORMAT_ARRAY_H
#define GPU_FORMAT_ARRAY_H

#include "base/element.h"
#include "base/error.h"

/* An array in the CPU's memory, row-major and in its byte order. */
typedef struct {
  gpu_layout layout;
  void *data;
} gpu_array;

#endif
