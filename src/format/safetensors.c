/* A .safetensors file has the length of its header in 8 bytes, that header in JSON, and then the
 * little-endian elements of its arrays, with no gaps between them. */
#include "format/safetensors.h"

#include "format/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_LIMIT 100000000
#define LENGTH_SIZE 8
#define SHORTEST_ENTRY 48 /* bytes of JSON */
#define METADATA "__metadata__"

static const char *const type_names[GPU_TYPE_COUNT] = {
    [GPU_F16] = "F16",   [GPU_F32] = "F32", [GPU_F64] = "F64", [GPU_I8] = "I8",
    [GPU_I16] = "I16",   [GPU_I32] = "I32", [GPU_I64] = "I64", [GPU_U8] = "U8",
    [GPU_U16] = "U16",   [GPU_U32] = "U32", [GPU_U64] = "U64", [GPU_BOOL] = "BOOL",
    [GPU_BF16] = "BF16", [GPU_C64] = "C64"};

static bool is(gpu_name name, const char *text) {
  return gpu_name_compare(name, (gpu_name){text, strlen(text)}) == 0;
}

static bool damaged(gpu_error *error) {
  return gpu_fail(error, GPU_FILE_ERROR, "the .safetensors header is damaged");
}

static bool parse_type(char **cursor, gpu_type *type, gpu_error *error) {
  gpu_name name;
  if (!gpu_json_string(cursor, &name) || name.size > 32) return damaged(error);
  for (int i = 0; i < GPU_TYPE_COUNT; i++) {
    *type = (gpu_type)i;
    if (type_names[i] && is(name, type_names[i])) return true;
  }
  for (size_t i = 0; i < name.size; i++)
    if (name.text[i] < ' ' || name.text[i] > '~') return damaged(error);
  return gpu_fail(error, GPU_FILE_ERROR, "arrays of type '%.*s' are not supported", (int)name.size,
                  name.text);
}

/* Gives how many numbers the list has, or `most` + 1 for any more, or -1 if it is no such list. */
static int parse_counts(char **cursor, uint64_t *counts, int most) {
  int size = 0;
  if (!gpu_json_take(cursor, '[')) return -1;
  if (gpu_json_take(cursor, ']')) return 0;
  do {
    if (size == most) return most + 1;
    if (!gpu_json_count(cursor, &counts[size++])) return -1;
  } while (gpu_json_take(cursor, ','));
  return gpu_json_take(cursor, ']') ? size : -1;
}

static bool parse_array(char **cursor, gpu_stored *array, gpu_error *error) {
  gpu_layout *layout = &array->layout;
  uint64_t lengths[GPU_MAX_RANK] = {0}, range[2] = {0};
  int rank = -1;
  bool has_type = false, has_range = false;
  if (!gpu_json_take(cursor, '{')) return damaged(error);
  do {
    gpu_name key;
    if (!gpu_json_string(cursor, &key) || !gpu_json_take(cursor, ':')) return damaged(error);
    if (is(key, "dtype")) {
      has_type = parse_type(cursor, &layout->type, error);
      if (!has_type) return false;
    } else if (is(key, "shape")) {
      rank = parse_counts(cursor, lengths, GPU_MAX_RANK);
      if (rank > GPU_MAX_RANK)
        return gpu_fail(error, GPU_FILE_ERROR, "the array has more than %d dimensions",
                        GPU_MAX_RANK);
    } else if (is(key, "data_offsets")) {
      has_range = parse_counts(cursor, range, 2) == 2;
    } else if (!gpu_json_skip(cursor)) {
      return damaged(error);
    }
  } while (gpu_json_take(cursor, ','));
  if (!gpu_json_take(cursor, '}') || !has_type || !has_range || rank < 0) return damaged(error);
  layout->rank = rank > 0 ? rank : 1;
  layout->shape[0] = 1;
  for (int d = 0; d < rank; d++)
    layout->shape[d] = lengths[d] < SIZE_MAX ? (size_t)lengths[d] : SIZE_MAX;
  if (!gpu_layout_bytes(layout, &array->bytes))
    return gpu_fail(error, GPU_FILE_ERROR, "the array's shape is too large");
  array->offset = range[0];
  array->boolean = layout->type == GPU_BOOL;
  array->swapped = !gpu_cpu_is_little_endian();
  return (range[0] <= range[1] && range[1] - range[0] == array->bytes) ||
         gpu_fail(error, GPU_FILE_ERROR, "its offsets do not hold the %zu bytes of its shape",
                  array->bytes);
}

static bool parse_header(char *cursor, size_t size, size_t most, gpu_catalog *catalog,
                         gpu_error *error) {
  const char *end = cursor + size;
  if (!gpu_json_take(&cursor, '{')) return damaged(error);
  if (!gpu_json_take(&cursor, '}')) {
    do {
      gpu_name name;
      if (!gpu_json_string(&cursor, &name) || !gpu_json_take(&cursor, ':')) return damaged(error);
      if (is(name, METADATA)) {
        if (!gpu_json_skip(&cursor)) return damaged(error);
        continue;
      }
      if (catalog->count == most)
        return most < GPU_MOST_ARRAYS ? damaged(error)
                                      : gpu_catalog_reserve(catalog, most + 1, error);
      gpu_stored *array = &catalog->arrays[catalog->count++];
      array->name = name;
      if (!parse_array(&cursor, array, error)) return gpu_name_blame(name, error);
    } while (gpu_json_take(&cursor, ','));
    if (!gpu_json_take(&cursor, '}')) return damaged(error);
  }
  gpu_json_skip_space(&cursor);
  return cursor == end || damaged(error);
}

static int compare_places(const void *first, const void *second) {
  const gpu_stored *a = first, *b = second;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

/* The arrays must follow each other to the end, so a small file cannot stand for much memory. */
static bool place_arrays(const gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  qsort(catalog->arrays, catalog->count, sizeof *catalog->arrays, compare_places);
  uint64_t used = 0, left = gpu_input_left(input);
  for (gpu_stored *array = catalog->arrays; array < catalog->arrays + catalog->count; array++) {
    if (array->offset != used || array->bytes > left - used) {
      gpu_error_set(error, GPU_FILE_ERROR, "%s",
                    array->offset != used ? "it does not start where the array before it ends"
                                          : "the file is truncated");
      return gpu_name_blame(array->name, error);
    }
    used += array->bytes;
    array->offset += input->position;
  }
  return used == left ||
         gpu_fail(error, GPU_FILE_ERROR, "the file has %" PRIu64 " bytes after its last array",
                  left - used);
}

static bool list_safetensors(gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  unsigned char field[LENGTH_SIZE];
  if (!gpu_input_read(input, field, sizeof field, error)) return false;
  uint64_t length = gpu_get_little(field, LENGTH_SIZE);
  if (length > HEADER_LIMIT)
    return gpu_fail(error, GPU_FILE_ERROR,
                    "the .safetensors header has %" PRIu64 " bytes; the limit is 100 MB", length);
  if (length > gpu_input_left(input))
    return gpu_fail(error, GPU_FILE_ERROR, "the file is truncated");
  size_t size = (size_t)length, most = gpu_smaller(size / SHORTEST_ENTRY + 1, GPU_MOST_ARRAYS);
  catalog->names = gpu_allocate(size + 1, error);
  return catalog->names && gpu_input_read(input, catalog->names, size, error) &&
         gpu_catalog_reserve(catalog, most, error) &&
         parse_header(catalog->names, size, most, catalog, error) &&
         place_arrays(input, catalog, error);
}

static bool accepts_safetensors(const gpu_array *array, gpu_error *error) {
  if (is(array->name, METADATA))
    return gpu_fail(error, GPU_NOT_SUPPORTED, "a .safetensors file keeps that name for itself");
  if (!gpu_cpu_is_little_endian())
    return gpu_fail(error, GPU_NOT_SUPPORTED, "this processor's byte order is not the format's");
  return type_names[array->layout.type] ||
         gpu_fail(error, GPU_NOT_SUPPORTED,
                  "a .safetensors file has no c128; convert the buffer to c64, or save as .npz");
}

/* The widest elements go first, which leaves every array aligned. `visit` is given each in turn. */
static bool in_order(const gpu_contents *contents,
                     bool (*visit)(const gpu_array *, void *, gpu_error *), void *argument,
                     gpu_error *error) {
  for (int size = 8; size > 0; size /= 2)
    for (const gpu_array *array = contents->arrays; array < contents->arrays + contents->count;
         array++)
      if (gpu_type_sizes[array->layout.type] == size && !visit(array, argument, error))
        return false;
  return true;
}

typedef struct {
  gpu_text text;
  uint64_t used;
} header;

static bool spell_array(const gpu_array *array, void *argument, gpu_error *error) {
  header *made = argument;
  size_t bytes = 0;
  gpu_layout_bytes(&array->layout, &bytes);
  if (made->text.size > 1) gpu_text_format(&made->text, ",");
  gpu_json_quote(&made->text, array->name);
  gpu_text_format(&made->text, ":{\"dtype\":\"%s\",\"shape\":[", type_names[array->layout.type]);
  for (int d = 0; d < array->layout.rank; d++)
    gpu_text_format(&made->text, "%s%zu", d ? "," : "", array->layout.shape[d]);
  gpu_text_format(&made->text, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", made->used,
                  made->used + bytes);
  made->used += bytes;
  return made->text.size < HEADER_LIMIT ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "the names make a header past the limit of 100 MB");
}

static bool write_array(const gpu_array *array, void *output, gpu_error *error) {
  return gpu_array_write(array, output, NULL, NULL, error);
}

static bool write_safetensors(gpu_output *output, const gpu_contents *contents, gpu_error *error) {
  header made = {0};
  gpu_text_format(&made.text, "{");
  bool ok = in_order(contents, spell_array, &made, error);
  gpu_text_format(&made.text, "%-*s", (int)(8 - made.text.size % 8), "}");
  ok = ok && gpu_text_check(&made.text, error);
  if (ok) {
    unsigned char field[LENGTH_SIZE];
    gpu_put_little(field, LENGTH_SIZE, made.text.size);
    gpu_output_write(output, field, sizeof field);
    gpu_output_write(output, made.text.data, made.text.size);
  }
  gpu_text_free(&made.text);
  return ok && in_order(contents, write_array, output, error);
}

const gpu_codec gpu_safetensors_codec = {.name = "safetensors",
                                         .signature = "{",
                                         .signature_start = LENGTH_SIZE,
                                         .has_names = true,
                                         .list = list_safetensors,
                                         .accepts = accepts_safetensors,
                                         .write = write_safetensors};
