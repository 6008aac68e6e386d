/* Chooses the codec for a file, and puts the path in front of its messages. */
#include "format/format.h"

#include "format/jpeg.h"
#include "format/npy.h"
#include "format/npz.h"
#include "format/png.h"
#include "format/safetensors.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

static const gpu_codec *const codecs[] = {&gpu_npy_codec, &gpu_png_codec, &gpu_npz_codec,
                                          &gpu_jpeg_codec};

static bool name_path(const char *path, gpu_error *error) {
  return path && gpu_fail(error, error->kind, "%s: %s", path, error->text);
}

static bool has_signature(const gpu_codec *codec, const unsigned char *start, size_t size) {
  size_t length = strlen(codec->signature);
  return codec->signature_start + length <= size &&
         memcmp(start + codec->signature_start, codec->signature, length) == 0;
}

static bool identify(gpu_reader *reader, gpu_error *error) {
  unsigned char start[16] = {0};
  size_t size = reader->input.size < sizeof start ? (size_t)reader->input.size : sizeof start;
  if (!gpu_input_read(&reader->input, start, size, error) ||
      !gpu_input_seek(&reader->input, 0, error))
    return false;
  for (size_t i = 0; i < GPU_COUNT(codecs) && !reader->codec; i++)
    if (has_signature(codecs[i], start, size)) reader->codec = codecs[i];
  /* A .safetensors file starts with a length, whose low bytes may be another format's signature. */
  if (has_signature(&gpu_safetensors_codec, start, size) &&
      (reader->codec ? gpu_get_little(start, 8) < reader->input.size
                     : start[7] == 0 || start[7] > '~'))
    reader->codec = &gpu_safetensors_codec;
  return reader->codec || gpu_fail(error, GPU_FILE_ERROR, "not a " GPU_FORMAT_LIST " file");
}

static int compare_names(const void *a, const void *b) {
  return gpu_name_compare(*(const gpu_name *)a, *(const gpu_name *)b);
}

static bool check_names(const gpu_catalog *catalog, gpu_error *error) {
  if (catalog->count < 2) return true;
  gpu_name *names = gpu_allocate(catalog->count * sizeof *names, error);
  if (!names) return false;
  for (size_t i = 0; i < catalog->count; i++) names[i] = catalog->arrays[i].name;
  qsort(names, catalog->count, sizeof *names, compare_names);
  bool ok = true;
  for (size_t i = 1; ok && i < catalog->count; i++) {
    if (gpu_name_compare(names[i - 1], names[i]) != 0) continue;
    gpu_error_set(error, GPU_FILE_ERROR, "the file has two arrays of that name");
    ok = gpu_name_blame(names[i], error);
  }
  free(names);
  return ok;
}

bool gpu_reader_open(gpu_reader *reader, const char *path, gpu_name bytes, uint64_t most_bytes,
                     gpu_error *error) {
  *reader = (gpu_reader){.path = path,
                         .catalog.most_bytes = most_bytes,
                         .input = {.memory = (const unsigned char *)bytes.text, .size = bytes.size},
                         .unzip.input = &reader->input};
  if (path) reader->input.file = gpu_os_file_open(path, &reader->input.size, error);
  if (path && !reader->input.file) return false;
  return (identify(reader, error) && reader->codec->list(&reader->input, &reader->catalog, error) &&
          check_names(&reader->catalog, error)) ||
         name_path(path, error);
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

static bool read_piece(gpu_reader *reader, const gpu_stored *array, size_t start, size_t bytes,
                       unsigned char *to, gpu_error *error) {
  gpu_unzip *unzip = &reader->unzip;
  if (array->member.size == 0)
    return gpu_input_seek(&reader->input, array->offset + start, error) &&
           gpu_input_read(&reader->input, to, bytes, error);
  return (start > 0 || (gpu_unzip_begin(unzip, &array->member, error) &&
                        gpu_unzip_skip(unzip, array->offset, error))) &&
         gpu_unzip_read(unzip, to, bytes, error) &&
         (start + bytes < array->bytes || gpu_unzip_verify(unzip, error));
}

bool gpu_reader_read(gpu_reader *reader, const gpu_stored *array, size_t start, size_t bytes,
                     unsigned char *to, gpu_error *error) {
  if (!read_piece(reader, array, start, bytes, to, error)) {
    if (reader->codec->has_names) gpu_name_blame(array->name, error);
    return name_path(reader->path, error);
  }
  if (array->swapped) swap_bytes(to, bytes, gpu_type_sizes[gpu_type_part(array->layout.type)]);
  if (array->boolean)
    for (size_t i = 0; i < bytes; i++) to[i] = to[i] != 0;
  return true;
}

void gpu_reader_close(gpu_reader *reader) {
  if (reader->input.file) (void)fclose(reader->input.file);
  gpu_unzip_close(&reader->unzip);
  free(reader->catalog.arrays);
  free(reader->catalog.names);
  free(reader->catalog.pixels);
  *reader = (gpu_reader){0};
}

/* Not tolower, which follows the host's locale. */
static bool is_spelled(const char *text, const char *lower) {
  for (; *lower; text++, lower++)
    if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *lower) return false;
  return !*text;
}

const gpu_codec *gpu_format_named(const char *name) {
  const char *dot = strrchr(name, '.'), *extension = dot ? dot + 1 : name;
  for (size_t i = 0; i < GPU_COUNT(codecs); i++)
    if (is_spelled(extension, codecs[i]->name)) return codecs[i];
  if (is_spelled(extension, gpu_safetensors_codec.name)) return &gpu_safetensors_codec;
  return is_spelled(extension, "jpg") ? &gpu_jpeg_codec : NULL;
}

bool gpu_format_accepts(const gpu_codec *codec, const gpu_contents *contents, gpu_error *error) {
  for (const gpu_array *array = contents->arrays; array < contents->arrays + contents->count;
       array++) {
    if ((gpu_name_is_utf8(array->name) ||
         gpu_fail(error, GPU_NOT_SUPPORTED, "a name must be UTF-8")) &&
        codec->accepts(array, error))
      continue;
    return codec->has_names && gpu_name_blame(array->name, error);
  }
  return true;
}

typedef struct {
  const char *path;
  const gpu_contents *contents;
  const gpu_codec *codec;
} save_request;

static bool write_file(FILE *file, void *argument, gpu_error *error) {
  const save_request *request = argument;
  if (request->codec->write(&(gpu_output){.file = file}, request->contents, error)) return true;
  /* What a device says while it gives up the elements is not about the file. */
  return (error->kind == GPU_FILE_ERROR || error->kind == GPU_NOT_SUPPORTED) &&
         name_path(request->path, error);
}

bool gpu_format_save(const gpu_codec *codec, const gpu_contents *contents, const char *path,
                     gpu_error *error) {
  return gpu_os_file_replace(path, write_file, &(save_request){path, contents, codec}, error);
}

bool gpu_format_encode(const gpu_codec *codec, const gpu_contents *contents, gpu_text *text,
                       gpu_error *error) {
  return codec->write(&(gpu_output){.text = text}, contents, error) && gpu_text_check(text, error);
}
