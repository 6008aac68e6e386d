/* What each file format provides to format.c. Messages leave the path out. */
#ifndef GPU_FORMAT_CODEC_H
#define GPU_FORMAT_CODEC_H

#include "format/array.h"

#include <stdio.h>

typedef struct {
  const char *extension; /* lower case, with its dot */
  const char *signature; /* the first bytes of every such file; none of them is NUL */

  /* Reads from just after the signature; `remaining` bytes follow. The caller frees
   * `array->data`, after a failure too. */
  bool (*read)(FILE *file, uint64_t remaining, gpu_array *array, gpu_error *error);

  /* NULL when the format holds every layout. */
  bool (*accepts)(const gpu_layout *layout, gpu_error *error);

  /* Writes the whole file. The caller checks the stream for errors. */
  bool (*write)(FILE *file, const gpu_array *array, gpu_error *error);
} gpu_codec;

static inline bool gpu_cpu_is_little_endian(void) {
  const uint16_t one = 1;
  return *(const unsigned char *)&one == 1;
}

#endif
