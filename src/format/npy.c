/* NumPy's .npy: a signature, a version, the header's length, the header, and the elements. */
#include "format/npy.h"

#include "format/npy_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
#define SIGNATURE_SIZE 6
#define HEADER_LIMIT 65536
#define DATA_ALIGNMENT 64

bool gpu_npy_describe(bool (*read)(void *source, void *to, size_t bytes, gpu_error *error),
                      void *source, uint64_t size, gpu_stored *array, gpu_error *error) {
  unsigned char start[SIGNATURE_SIZE], version[2], field[4];
  if (size >= sizeof start && !read(source, start, sizeof start, error)) return false;
  if (size < sizeof start || memcmp(start, SIGNATURE, sizeof start) != 0)
    return gpu_fail(error, GPU_FILE_ERROR, "not a .npy file, so the archive is not a .npz");
  if (!read(source, version, sizeof version, error)) return false;
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return gpu_fail(error, GPU_FILE_ERROR, ".npy version %d.%d is not supported", version[0],
                    version[1]);
  int field_size = version[0] == 1 ? 2 : 4;
  if (!read(source, field, (size_t)field_size, error)) return false;
  size_t length = (size_t)gpu_get_little(field, field_size);
  if (length > HEADER_LIMIT)
    return gpu_fail(error, GPU_FILE_ERROR, "the .npy header has %zu bytes; the limit is 64 KiB",
                    length);
  char *text = gpu_allocate(length + 1, error);
  bool parsed =
      text && read(source, text, length, error) && gpu_npy_header_parse(text, length, array, error);
  free(text);
  if (!parsed) return false;
  array->offset = sizeof start + sizeof version + (size_t)field_size + length;
  if (!gpu_layout_bytes(&array->layout, &array->bytes))
    return gpu_fail(error, GPU_FILE_ERROR, "the array's shape is too large");
  return array->bytes <= size - array->offset ||
         gpu_fail(error, GPU_FILE_ERROR,
                  "the file is truncated (%zu bytes of data expected, got %" PRIu64 ")",
                  array->bytes, size - array->offset);
}

static bool read_input(void *input, void *to, size_t bytes, gpu_error *error) {
  return gpu_input_read(input, to, bytes, error);
}

static bool list_npy(gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  if (!gpu_catalog_reserve(catalog, 1, error)) return false;
  catalog->count = 1;
  return gpu_npy_describe(read_input, input, input->size, catalog->arrays, error);
}

static bool accepts_npy(const gpu_array *array, gpu_error *error) {
  return array->layout.type != GPU_BF16 ||
         gpu_fail(error, GPU_NOT_SUPPORTED,
                  "a .npy file has no bf16; convert the buffer to f32, or save as .safetensors");
}

/* Always version 1.0, whose header has room for any shape of GPU_MAX_RANK dimensions. */
size_t gpu_npy_start(const gpu_layout *layout, char start[GPU_NPY_START_SIZE]) {
  char text[320] = "";
  gpu_npy_header_append(text, sizeof text, layout);
  const size_t prefix = SIGNATURE_SIZE + 4;
  size_t length = strlen(text) + 1;
  length += (DATA_ALIGNMENT - (prefix + length) % DATA_ALIGNMENT) % DATA_ALIGNMENT;
  snprintf(start, GPU_NPY_START_SIZE, "%s%c%c%c%c%-*s\n", SIGNATURE, 1, 0, (int)(length & 0xff),
           (int)(length >> 8), (int)length - 1, text);
  return prefix + length;
}

static bool write_npy(gpu_output *output, const gpu_contents *contents, gpu_error *error) {
  char start[GPU_NPY_START_SIZE];
  gpu_output_write(output, start, gpu_npy_start(&contents->arrays->layout, start));
  return gpu_array_write(contents->arrays, output, NULL, NULL, error);
}

const gpu_codec gpu_npy_codec = {.name = "npy",
                                 .signature = SIGNATURE,
                                 .list = list_npy,
                                 .accepts = accepts_npy,
                                 .write = write_npy};
