#include "format/bytes.h"

#include <string.h>

static bool seek(FILE *file, uint64_t position) {
#ifdef _WIN32
  return _fseeki64(file, (int64_t)position, SEEK_SET) == 0;
#else
  return fseeko(file, (off_t)position, SEEK_SET) == 0;
#endif
}

static bool fail(const gpu_input *input, gpu_error *error) {
  return gpu_fail(error, GPU_FILE_ERROR, "the file %s",
                  input->file && ferror(input->file) ? "cannot be read" : "is truncated");
}

bool gpu_input_read(gpu_input *input, void *to, size_t bytes, gpu_error *error) {
  if (bytes == 0) return true;
  if (bytes > gpu_input_left(input) || (input->file && fread(to, 1, bytes, input->file) != bytes))
    return fail(input, error);
  if (!input->file) memcpy(to, input->memory + input->position, bytes);
  input->position += bytes;
  return true;
}

bool gpu_input_seek(gpu_input *input, uint64_t position, gpu_error *error) {
  if (position == input->position) return true;
  if (position > input->size || (input->file && !seek(input->file, position)))
    return fail(input, error);
  input->position = position;
  return true;
}

void gpu_output_write(gpu_output *output, const void *from, size_t bytes) {
  if (bytes == 0) return;
  char *room = output->text ? gpu_text_grow(output->text, bytes) : NULL;
  if (room) memcpy(room, from, bytes);
  if (output->file) (void)fwrite(from, 1, bytes, output->file);
  output->size += bytes;
}

bool gpu_output_patch(gpu_output *output, uint64_t position, const void *from, size_t bytes,
                      gpu_error *error) {
  if (gpu_output_failed(output)) return true;
  if (output->text) memcpy(output->text->data + position, from, bytes);
  return !output->file ||
         (seek(output->file, position) && fwrite(from, 1, bytes, output->file) == bytes &&
          seek(output->file, output->size)) ||
         gpu_fail(error, GPU_FILE_ERROR, "the file cannot be written");
}

uint64_t gpu_get_little(const unsigned char *bytes, int size) {
  uint64_t value = 0;
  while (size-- > 0) value = value << 8 | bytes[size];
  return value;
}

uint64_t gpu_get_big(const unsigned char *bytes, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; i++) value = value << 8 | bytes[i];
  return value;
}

unsigned char *gpu_put_little(unsigned char *bytes, int size, uint64_t value) {
  for (int i = 0; i < size; i++, value >>= 8) *bytes++ = (unsigned char)value;
  return bytes;
}
