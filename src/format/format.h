/* Arrays in files, and in the same bytes in memory. Any thread may call. Where there is a path,
 * messages start with it.
 *
 * A file that is missing, damaged, of a refused kind or past a limit is GPU_FILE_ERROR. A missing
 * library is GPU_NOT_SUPPORTED. */
#ifndef GPU_FORMAT_H
#define GPU_FORMAT_H

#include "format/codec.h"
#include "format/unzip.h"

/* Free memory that is enough to open a format's library. With less, it would seem to be missing. */
#define GPU_FORMAT_ROOM ((size_t)4 << 20)

typedef struct {
  const char *path;
  const gpu_codec *codec;
  gpu_catalog catalog;
  gpu_input input;
  gpu_unzip unzip;
} gpu_reader;

/* Lists the arrays of the file at `path`, or without one of `bytes`, whose first bytes tell the
 * format. Both must outlast the reader, which may not move, and is closed after a failure too. A
 * picture may take `most_bytes`, unless that is 0. */
bool gpu_reader_open(gpu_reader *reader, const char *path, gpu_name bytes, uint64_t most_bytes,
                     gpu_error *error);

/* Reads the elements of an array that is no picture, in the CPU's byte order. The pieces follow
 * each other from 0 on, and have whole elements and at most GPU_PIECE bytes. An empty array has
 * one. */
bool gpu_reader_read(gpu_reader *reader, const gpu_stored *array, size_t start, size_t bytes,
                     unsigned char *to, gpu_error *error);

/* It may be all zeros, or closed already. */
void gpu_reader_close(gpu_reader *reader);

/* The format of a path's extension, or of a bare one such as "png", in any case. Else NULL. */
const gpu_codec *gpu_format_named(const char *name);

#define GPU_FORMAT_LIST ".npy, .npz, .safetensors, .png or .jpg"

/* Whether the format can hold these, whose elements need not be there yet. If not, the error is
 * GPU_NOT_SUPPORTED and says what would do. */
bool gpu_format_accepts(const gpu_codec *codec, const gpu_contents *contents, gpu_error *error);

/* These write accepted contents. A failure leaves any old file whole. */
bool gpu_format_save(const gpu_codec *codec, const gpu_contents *contents, const char *path,
                     gpu_error *error);
bool gpu_format_encode(const gpu_codec *codec, const gpu_contents *contents, gpu_text *text,
                       gpu_error *error);

#endif
