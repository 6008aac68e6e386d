/* The bytes of a PNG file as libpng is given them: each run of IDAT chunks is joined into one.
 *
 * After the last row, libpng looks into at most one more chunk. Were the end of the compressed data
 * spread over several, it would never reach the checksum there, and would not say so. */
#ifndef GPU_FORMAT_PNG_STREAM_H
#define GPU_FORMAT_PNG_STREAM_H

#include "format/bytes.h"

/* All but `input`, which is at its first chunk, and `error` starts as zeros. */
typedef struct {
  gpu_input *input;
  gpu_error *error;
  unsigned char made[8]; /* a chunk's header, or a run's CRC, to be given next */
  size_t made_size, made_given;
  uint64_t plain;       /* bytes of the file to be given after those */
  uint64_t chunks_left; /* of the run, the present one included */
  uint32_t length, crc; /* of the present chunk; of the run before that chunk */
} gpu_png_stream;

/* False when the file ends early, or cannot be read. */
bool gpu_png_stream_read(gpu_png_stream *stream, unsigned char *to, size_t bytes);

#endif
