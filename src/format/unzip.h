/* Reading the bytes of one member of a zip archive at a time, and holding them to its checksum. */
#ifndef GPU_FORMAT_UNZIP_H
#define GPU_FORMAT_UNZIP_H

#include "format/array.h"
#include "format/zlib.h"

/* All but `input` starts as zeros. */
typedef struct {
  gpu_input *input;
  gpu_member left; /* what has not been read of the member */
  uint32_t crc;
  bool has_ended;
  unsigned char *window; /* packed bytes; it is there once zlib has been started */
  gpu_zlib zlib;
  gpu_z_stream stream;
} gpu_unzip;

bool gpu_unzip_begin(gpu_unzip *unzip, const gpu_member *member, gpu_error *error);
bool gpu_unzip_read(gpu_unzip *unzip, void *to, size_t bytes, gpu_error *error);
bool gpu_unzip_skip(gpu_unzip *unzip, uint64_t bytes, gpu_error *error);

/* After the last byte: fails if the member goes on, or its checksum is wrong. */
bool gpu_unzip_verify(gpu_unzip *unzip, gpu_error *error);

void gpu_unzip_close(gpu_unzip *unzip);

/* zip's CRC of more bytes, starting from 0. It is ours because stored members must need no zlib. */
uint32_t gpu_crc(uint32_t crc, const void *data, size_t bytes);

#endif
