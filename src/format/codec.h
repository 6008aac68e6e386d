/* What each file format provides to format.c. Messages leave the path out. */
#ifndef GPU_FORMAT_CODEC_H
#define GPU_FORMAT_CODEC_H

#include "format/array.h"

#define GPU_PIXEL_LIMIT ((uint64_t)1 << 30)

/* What a codec finds in a file. Its reader frees the three pointers, after a failure too. */
typedef struct {
  gpu_stored *arrays;
  size_t count;
  char *names;           /* what the arrays' names point into */
  unsigned char *pixels; /* a picture is decoded whole */
  uint64_t most_bytes;   /* that those may take, or 0 for any number */
} gpu_catalog;

/* What is to be written. */
typedef struct {
  const gpu_array *arrays;
  size_t count;
  int quality; /* of a JPEG, from 1 to 100; 0 for the usual one */
} gpu_contents;

typedef struct {
  const char *name;      /* its extension, in lower case and without the dot */
  const char *signature; /* the bytes that every such file has at `signature_start` */
  size_t signature_start;
  bool has_names, is_picture;

  /* Reads from the start of the file. It takes no memory for sizes that the file only claims. */
  bool (*list)(gpu_input *input, gpu_catalog *catalog, gpu_error *error);

  /* Fails with `not supported` for an array that the format cannot hold. */
  bool (*accepts)(const gpu_array *array, gpu_error *error);

  bool (*write)(gpu_output *output, const gpu_contents *contents, gpu_error *error);
} gpu_codec;

/* Makes room for the catalog's arrays, which are zeroed. */
bool gpu_catalog_reserve(gpu_catalog *catalog, uint64_t count, gpu_error *error);

/* Makes the catalog's one array, and the memory for its pixels. */
bool gpu_catalog_add_picture(gpu_catalog *catalog, const gpu_layout *layout, gpu_error *error);

bool gpu_check_pixels(size_t height, size_t width, gpu_error_kind kind, gpu_error *error);

static inline size_t gpu_picture_channels(const gpu_layout *layout) {
  return layout->rank == 3 ? layout->shape[2] : 1;
}

#endif
