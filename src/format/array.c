#include "format/array.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SHOWN 200 /* bytes of a name in a message */

bool gpu_array_write(const gpu_array *array, gpu_output *output,
                     void (*see)(const void *piece, size_t bytes, void *argument), void *argument,
                     gpu_error *error) {
  size_t bytes = 0;
  gpu_layout_bytes(&array->layout, &bytes);
  unsigned char *piece = gpu_allocate(gpu_smaller(bytes, GPU_PIECE) + 1, error);
  bool ok = piece != NULL;
  for (size_t done = 0; ok && done < bytes && !gpu_output_failed(output); done += GPU_PIECE) {
    size_t size = gpu_smaller(bytes - done, GPU_PIECE);
    if (array->data)
      memcpy(piece, (const char *)array->data + done, size);
    else
      ok = array->fetch(array, done, size, piece, error);
    /* A C kernel may have left any byte for true, and the formats expect 1. */
    if (array->layout.type == GPU_BOOL)
      for (size_t i = 0; i < size; i++) piece[i] = piece[i] != 0;
    if (see) see(piece, size, argument);
    gpu_output_write(output, piece, size);
  }
  free(piece);
  return ok;
}

bool gpu_name_blame(gpu_name name, gpu_error *error) {
  char shown[4 * MOST_SHOWN + 4] = "";
  size_t size = gpu_smaller(name.size, MOST_SHOWN);
  bool is_text = gpu_name_is_utf8(name);
  while (is_text && size < name.size && (name.text[size] & 0xc0) == 0x80) size--;
  for (size_t i = 0; i < size; i++) {
    unsigned char byte = (unsigned char)name.text[i];
    if (byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_text))
      gpu_append(shown, sizeof shown, "\\x%02x", byte);
    else
      gpu_append(shown, sizeof shown, "%c", byte);
  }
  return gpu_fail(error, error->kind, "array '%s%s': %s", shown, size < name.size ? "..." : "",
                  error->text);
}

bool gpu_name_is_utf8(gpu_name name) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)name.text;
  for (size_t i = 0; i < name.size;) {
    uint32_t character = bytes[i++];
    if (character < 0x80) continue;
    size_t more = character >= 0xf0 ? 3 : character >= 0xe0 ? 2 : 1;
    if (character < 0xc0 || character > 0xf4 || more > name.size - i) return false;
    character &= 0x3fu >> more;
    for (size_t end = i + more; i < end; i++) {
      if ((bytes[i] & 0xc0) != 0x80) return false;
      character = character << 6 | (bytes[i] & 0x3fu);
    }
    if (character < least[more] || character > 0x10ffff || character >> 11 == 0xd800 >> 11)
      return false;
  }
  return true;
}

int gpu_name_compare(gpu_name a, gpu_name b) {
  int order = memcmp(a.text, b.text, gpu_smaller(a.size, b.size));
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

char *gpu_put_utf8(char *to, uint32_t character) {
  int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *to++ = (char)(more ? 0xff80u >> more | character >> 6 * more : character);
  while (more-- > 0) *to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
  return to;
}
