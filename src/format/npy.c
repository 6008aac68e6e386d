/* NumPy's .npy: a signature, a version, the header's length, the header, and the elements. */
#include "format/npy.h"

#include "format/npy_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
#define HEADER_LIMIT 65536
#define DATA_ALIGNMENT 64

static bool read_bytes(FILE *file, void *to, size_t bytes, uint64_t *remaining, gpu_error *error) {
  if (bytes > *remaining || fread(to, 1, bytes, file) != bytes)
    return gpu_fail(error, GPU_FILE_ERROR, "the file %s",
                    ferror(file) ? "cannot be read" : "is truncated");
  *remaining -= bytes;
  return true;
}

static bool read_header(FILE *file, uint64_t *remaining, gpu_npy_header *header, gpu_error *error) {
  unsigned char version[2], field[4] = {0};
  if (!read_bytes(file, version, sizeof version, remaining, error)) return false;
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return gpu_fail(error, GPU_FILE_ERROR, ".npy version %d.%d is not supported", version[0],
                    version[1]);
  if (!read_bytes(file, field, version[0] == 1 ? 2 : 4, remaining, error)) return false;
  size_t length = 0;
  for (int i = 3; i >= 0; i--) length = length << 8 | field[i];
  if (length > HEADER_LIMIT)
    return gpu_fail(error, GPU_FILE_ERROR, "the .npy header has %zu bytes; the limit is 64 KiB",
                    length);
  char *text = gpu_allocate(length + 1, error);
  bool parsed = text && read_bytes(file, text, length, remaining, error) &&
                gpu_npy_header_parse(text, length, header, error);
  free(text);
  return parsed;
}

static void swap_bytes(unsigned char *data, size_t bytes, size_t size) {
  for (size_t start = 0; start < bytes; start += size) {
    for (size_t low = start, high = start + size - 1; low < high; low++, high--) {
      unsigned char byte = data[low];
      data[low] = data[high];
      data[high] = byte;
    }
  }
}

/* Reads elements whose first index varies fastest, a piece at a time so that the array is never
 * in memory twice. */
static bool read_column_major(FILE *file, size_t bytes, uint64_t *remaining, gpu_array *array,
                              gpu_error *error) {
  const gpu_layout *layout = &array->layout;
  size_t size = gpu_type_sizes[layout->type];
  size_t strides[GPU_MAX_RANK] = {0}, index[GPU_MAX_RANK] = {0}, stride = size, offset = 0;
  for (int axis = layout->rank - 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= layout->shape[axis];
  }
  unsigned char piece[4096];
  while (bytes > 0) {
    size_t length = bytes < sizeof piece ? bytes : sizeof piece;
    if (!read_bytes(file, piece, length, remaining, error)) return false;
    bytes -= length;
    for (size_t next = 0; next < length; next += size) {
      memcpy((unsigned char *)array->data + offset, piece + next, size);
      for (int axis = 0; axis < layout->rank; axis++) {
        offset += strides[axis];
        if (++index[axis] < layout->shape[axis]) break;
        offset -= strides[axis] * index[axis];
        index[axis] = 0;
      }
    }
  }
  return true;
}

static bool read_npy(FILE *file, uint64_t remaining, gpu_array *array, gpu_error *error) {
  gpu_npy_header header;
  size_t bytes = 0;
  if (!read_header(file, &remaining, &header, error)) return false;
  if (!gpu_layout_bytes(&header.layout, &bytes))
    return gpu_fail(error, GPU_FILE_ERROR, "the array's shape is too large");
  if (bytes > remaining)
    return gpu_fail(error, GPU_FILE_ERROR,
                    "the file is truncated (%zu bytes of data expected, got %" PRIu64 ")", bytes,
                    remaining);
  unsigned char *data = gpu_allocate(bytes > 0 ? bytes : 1, error);
  if (!data) return false;
  array->layout = header.layout;
  array->data = data;
  if (!(header.fortran_order ? read_column_major(file, bytes, &remaining, array, error)
                             : read_bytes(file, data, bytes, &remaining, error)))
    return false;
  if (header.swapped) swap_bytes(data, bytes, gpu_type_sizes[gpu_type_part(header.layout.type)]);
  if (header.boolean)
    for (size_t i = 0; i < bytes; i++) data[i] = data[i] != 0;
  return true;
}

static bool accepts_npy(const gpu_layout *layout, gpu_error *error) {
  return layout->type != GPU_BF16 ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "a .npy file has no bf16; convert the buffer to f32");
}

/* A C kernel may have left any byte for true, and NumPy expects 1. */
static void write_booleans(FILE *file, const unsigned char *data, size_t count) {
  unsigned char piece[4096];
  for (size_t done = 0; done < count; done += sizeof piece) {
    size_t length = gpu_smaller(count - done, sizeof piece);
    for (size_t i = 0; i < length; i++) piece[i] = data[done + i] != 0;
    (void)fwrite(piece, 1, length, file);
  }
}

/* Always version 1.0, whose header has room for any shape of GPU_MAX_RANK dimensions. */
static bool write_npy(FILE *file, const gpu_array *array, gpu_error *error) {
  size_t bytes = 0;
  if (!gpu_layout_bytes(&array->layout, &bytes))
    return gpu_fail(error, GPU_FILE_ERROR, "the array's shape is too large");
  char text[384] = "";
  gpu_npy_header_append(text, sizeof text, &array->layout);
  const size_t prefix = strlen(SIGNATURE) + 4;
  size_t length = strlen(text) + 1;
  length += (DATA_ALIGNMENT - (prefix + length) % DATA_ALIGNMENT) % DATA_ALIGNMENT;
  (void)fprintf(file, "%s%c%c%c%c%-*s\n", SIGNATURE, 1, 0, (int)(length & 0xff), (int)(length >> 8),
                (int)length - 1, text);
  if (array->layout.type == GPU_BOOL)
    write_booleans(file, array->data, bytes);
  else if (bytes > 0)
    (void)fwrite(array->data, 1, bytes, file);
  return true;
}

const gpu_codec gpu_npy_codec = {".npy", SIGNATURE, read_npy, accepts_npy, write_npy};
