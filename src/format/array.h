/* The arrays of a file that is being read, and of one that is being written. */
#ifndef GPU_FORMAT_ARRAY_H
#define GPU_FORMAT_ARRAY_H

#include "base/element.h"
#include "format/bytes.h"

#define GPU_MOST_ARRAYS 65536 /* in one file */
/* Bytes that move between a file and a device at once: enough for several threads to copy. */
#define GPU_PIECE ((size_t)16 << 20)

/* Any bytes, NULs too. */
typedef struct {
  const char *text;
  size_t size;
} gpu_name;

/* Where an entry of a zip archive lies. */
typedef struct {
  uint64_t offset, packed, size;
  uint32_t crc;
  bool deflated;
} gpu_member;

typedef struct {
  gpu_name name; /* in a file of several */
  gpu_layout layout;
  size_t bytes;
  uint64_t offset;    /* of its elements, in the file or in its member */
  gpu_member member;  /* in a zip archive */
  bool swapped;       /* the byte order is not the CPU's */
  bool fortran_order; /* the first index varies fastest */
  bool boolean;       /* any byte but 0 stands for 1 */
} gpu_stored;

typedef struct gpu_array {
  gpu_name name;
  gpu_layout layout;
  /* Its elements in row-major order, which a picture must have. Else `fetch` gives parts of them.
   */
  const void *data;
  bool (*fetch)(const struct gpu_array *array, size_t start, size_t bytes, void *to,
                gpu_error *error);
  void *source;
} gpu_array;

/* Writes the elements a piece at a time, and shows each piece to `see` if there is one. */
bool gpu_array_write(const gpu_array *array, gpu_output *output,
                     void (*see)(const void *piece, size_t bytes, void *argument), void *argument,
                     gpu_error *error);

/* Puts "array 'name': " before the error's text, and gives false. */
bool gpu_name_blame(gpu_name name, gpu_error *error);

bool gpu_name_is_utf8(gpu_name name);

/* In the order of their bytes. */
int gpu_name_compare(gpu_name a, gpu_name b);

/* Writes a character in UTF-8, and gives the place after it. */
char *gpu_put_utf8(char *to, uint32_t character);

#endif
