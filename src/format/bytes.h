/* Where a format's bytes come from and go: a file, or memory. */
#ifndef GPU_FORMAT_BYTES_H
#define GPU_FORMAT_BYTES_H

#include "base/text.h"

#include <stdio.h>

/* It has a file, or else `memory`. */
typedef struct {
  FILE *file;
  const unsigned char *memory;
  uint64_t size, position;
} gpu_input;

/* These fail with GPU_FILE_ERROR past the end. */
bool gpu_input_read(gpu_input *input, void *to, size_t bytes, gpu_error *error);
bool gpu_input_seek(gpu_input *input, uint64_t position, gpu_error *error);

static inline uint64_t gpu_input_left(const gpu_input *input) {
  return input->size - input->position;
}

/* It has a file, a text, or neither, and then only counts. Its owner checks those for errors. */
typedef struct {
  FILE *file;
  gpu_text *text;
  uint64_t size;
} gpu_output;

void gpu_output_write(gpu_output *output, const void *from, size_t bytes);

/* Replaces bytes that have been written. */
bool gpu_output_patch(gpu_output *output, uint64_t position, const void *from, size_t bytes,
                      gpu_error *error);

/* Whether more writing is useless. */
static inline bool gpu_output_failed(const gpu_output *output) {
  return (output->file && ferror(output->file)) || (output->text && output->text->failed);
}

uint64_t gpu_get_little(const unsigned char *bytes, int size);
uint64_t gpu_get_big(const unsigned char *bytes, int size);

/* Gives the place after the number. */
unsigned char *gpu_put_little(unsigned char *bytes, int size, uint64_t value);

static inline bool gpu_cpu_is_little_endian(void) {
  const uint16_t one = 1;
  return *(const unsigned char *)&one == 1;
}

/* Deflate spends at least 2 bits on a run of at most 258 bytes. */
#define GPU_BEST_COMPRESSION 1032

#endif
