/* The part of zlib that is used, declared here so that building needs no zlib.h. spec/headers/
 * holds it against the real header. */
#ifndef GPU_FORMAT_ZLIB_H
#define GPU_FORMAT_ZLIB_H

#include "base/error.h"

typedef struct {
  const unsigned char *next_in;
  unsigned avail_in;
  unsigned long total_in;
  unsigned char *next_out;
  unsigned avail_out;
  unsigned long total_out;
  const char *msg;
  void *state, *zalloc, *zfree, *opaque;
  int data_type;
  unsigned long adler, reserved;
} gpu_z_stream;

#define GPU_ZLIB_CONSTANTS(X)                                                                      \
  X(Z_OK, 0) X(Z_STREAM_END, 1) X(Z_MEM_ERROR, -4) X(Z_NO_FLUSH, 0) X(Z_RLE, 3) X(MAX_WBITS, 15)

#define GPU_ZLIB_FUNCTIONS(X)                                                                      \
  X(int, inflateInit2_, (void *, int, const char *, int))                                          \
  X(int, inflate, (void *, int))                                                                   \
  X(int, inflateReset, (void *))                                                                   \
  X(int, inflateEnd, (void *))

#define GPU_ZLIB_CONSTANT(name, value) GPU_##name = (value),
enum { GPU_ZLIB_CONSTANTS(GPU_ZLIB_CONSTANT) };

#define GPU_ZLIB_FUNCTION(result, name, parameters) result(*name) parameters;
typedef struct {
  GPU_ZLIB_FUNCTIONS(GPU_ZLIB_FUNCTION)
} gpu_zlib;

/* Fills `functions`, or fails with `not supported`. Any thread may call. */
bool gpu_zlib_open(gpu_zlib *functions, gpu_error *error);

#endif
