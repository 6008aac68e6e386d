/* Chooses the codec for a file, and puts the path in front of its messages. */
#include "format/format.h"

#include "format/npy.h"
#include "format/png.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

static const gpu_codec *const codecs[] = {&gpu_npy_codec, &gpu_png_codec};

static bool name_path(const char *path, gpu_error *error) {
  return gpu_fail(error, error->kind, "%s: %s", path, error->text);
}

/* Not tolower, which follows the host's locale. */
static bool has_extension(const char *path, const char *extension) {
  size_t path_length = strlen(path), length = strlen(extension);
  if (path_length < length) return false;
  for (const char *next = path + path_length - length; *next; next++, extension++) {
    int letter = *next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next;
    if (letter != *extension) return false;
  }
  return true;
}

static bool read_file(FILE *file, uint64_t size, gpu_array *array, gpu_error *error) {
  char start[8] = {0};
  size_t count = fread(start, 1, sizeof start, file);
  for (size_t i = 0; i < GPU_COUNT(codecs); i++) {
    size_t length = strlen(codecs[i]->signature);
    if (count < length || size < length || memcmp(start, codecs[i]->signature, length) != 0)
      continue;
    if (fseek(file, (long)length, SEEK_SET) != 0) break;
    return codecs[i]->read(file, size - length, array, error);
  }
  if (ferror(file)) return gpu_fail(error, GPU_FILE_ERROR, "the file cannot be read");
  if (memcmp(start, "PK\3\4", 4) == 0)
    return gpu_fail(error, GPU_FILE_ERROR,
                    "not a .npy or .png file (a .npz is a zip archive of .npy files: unzip it)");
  return gpu_fail(error, GPU_FILE_ERROR, "not a .npy or .png file");
}

bool gpu_format_load(const char *path, gpu_array *array, gpu_error *error) {
  memset(array, 0, sizeof *array);
  uint64_t size = 0;
  FILE *file = gpu_os_file_open(path, &size, error);
  if (!file) return false;
  bool loaded = read_file(file, size, array, error);
  (void)fclose(file);
  if (loaded) return true;
  free(array->data);
  array->data = NULL;
  return name_path(path, error);
}

static const gpu_codec *choose_codec(const char *path, const gpu_layout *layout, gpu_error *error) {
  for (size_t i = 0; i < GPU_COUNT(codecs); i++) {
    if (!has_extension(path, codecs[i]->extension)) continue;
    if (!codecs[i]->accepts || codecs[i]->accepts(layout, error)) return codecs[i];
    name_path(path, error);
    return NULL;
  }
  gpu_error_set(error, GPU_NOT_SUPPORTED, "%s: the name must end in .npy or .png", path);
  return NULL;
}

bool gpu_format_accepts(const char *path, const gpu_layout *layout, gpu_error *error) {
  return choose_codec(path, layout, error) != NULL;
}

typedef struct {
  const char *path;
  const gpu_array *array;
  const gpu_codec *codec;
} save_request;

static bool write_file(FILE *file, void *argument, gpu_error *error) {
  const save_request *request = argument;
  return request->codec->write(file, request->array, error) || name_path(request->path, error);
}

bool gpu_format_save(const char *path, const gpu_array *array, gpu_error *error) {
  save_request request = {path, array, choose_codec(path, &array->layout, error)};
  return request.codec && gpu_os_file_replace(path, write_file, &request, error);
}
