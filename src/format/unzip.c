#include "format/unzip.h"

#include "os/os.h"

#include <stdlib.h>

#define WINDOW ((size_t)64 << 10)
#define LANES 16 /* bytes that the CRC takes in one step */

uint32_t gpu_crc(uint32_t crc, const void *data, size_t bytes) {
  static gpu_os_mutex mutex;
  static uint32_t table[LANES][256]; /* what a byte adds when so many more follow it */
  gpu_os_lock(&mutex);
  for (uint32_t byte = 0; !table[LANES - 1][255]; byte++) {
    uint32_t value = byte;
    for (int lane = 0; lane < LANES; lane++) {
      for (int bit = 0; bit < 8; bit++) value = value >> 1 ^ (value & 1 ? 0xedb88320u : 0);
      table[lane][byte] = value;
    }
  }
  gpu_os_unlock(&mutex);
  const unsigned char *next = data;
  crc = ~crc;
#define FOUR(first, word)                                                                          \
  (table[LANES - 1 - (first)][next[first] ^ ((word)&0xff)] ^                                       \
   table[LANES - 2 - (first)][next[(first) + 1] ^ ((word) >> 8 & 0xff)] ^                          \
   table[LANES - 3 - (first)][next[(first) + 2] ^ ((word) >> 16 & 0xff)] ^                         \
   table[LANES - 4 - (first)][next[(first) + 3] ^ (word) >> 24])
  for (; bytes >= LANES; bytes -= LANES, next += LANES)
    crc = FOUR(12, 0u) ^ FOUR(8, 0u) ^ FOUR(4, 0u) ^ FOUR(0, crc);
  while (bytes-- > 0) crc = crc >> 8 ^ table[0][(crc ^ *next++) & 0xff];
  return ~crc;
}

static bool damaged(const char *how, gpu_error *error) {
  return gpu_fail(error, GPU_FILE_ERROR, "the archive is damaged (%s)", how);
}

static bool start_zlib(gpu_unzip *unzip, gpu_error *error) {
  if (!gpu_zlib_open(&unzip->zlib, error)) return false;
  unsigned char *window = gpu_allocate(WINDOW, error);
  if (!window) return false;
  if (unzip->zlib.inflateInit2_(&unzip->stream, -GPU_MAX_WBITS, "1", (int)sizeof unzip->stream) ==
      GPU_Z_OK) {
    unzip->window = window;
    return true;
  }
  free(window);
  return gpu_fail(error, GPU_OUT_OF_MEMORY, "zlib could not get host memory");
}

bool gpu_unzip_begin(gpu_unzip *unzip, const gpu_member *member, gpu_error *error) {
  unzip->left = *member;
  unzip->crc = 0;
  unzip->has_ended = false;
  unzip->stream.avail_in = 0;
  if (member->deflated && !unzip->window && !start_zlib(unzip, error)) return false;
  if (member->deflated) unzip->zlib.inflateReset(&unzip->stream);
  return gpu_input_seek(unzip->input, member->offset, error);
}

/* Unpacks until the stream's output is full, or the member ends. */
static bool unpack(gpu_unzip *unzip, void *to, size_t bytes, gpu_error *error) {
  gpu_z_stream *stream = &unzip->stream;
  stream->next_out = to;
  stream->avail_out = (unsigned)bytes;
  while (stream->avail_out > 0 && !unzip->has_ended) {
    if (stream->avail_in == 0 && unzip->left.packed > 0) {
      size_t size = unzip->left.packed < WINDOW ? (size_t)unzip->left.packed : WINDOW;
      if (!gpu_input_read(unzip->input, unzip->window, size, error)) return false;
      unzip->left.packed -= size;
      stream->next_in = unzip->window;
      stream->avail_in = (unsigned)size;
    }
    int status = unzip->zlib.inflate(stream, GPU_Z_NO_FLUSH);
    unzip->has_ended = status == GPU_Z_STREAM_END;
    if (status == GPU_Z_MEM_ERROR)
      return gpu_fail(error, GPU_OUT_OF_MEMORY, "zlib could not get host memory");
    if (status != GPU_Z_OK && !unzip->has_ended)
      return damaged(stream->msg ? stream->msg : "the compressed data ends early", error);
  }
  return true;
}

bool gpu_unzip_read(gpu_unzip *unzip, void *to, size_t bytes, gpu_error *error) {
  if (bytes > unzip->left.size) return gpu_fail(error, GPU_FILE_ERROR, "the file is truncated");
  if (!(unzip->left.deflated ? unpack(unzip, to, bytes, error)
                             : gpu_input_read(unzip->input, to, bytes, error)))
    return false;
  if (unzip->left.deflated && unzip->stream.avail_out > 0)
    return damaged("it unpacks to less than it says", error);
  unzip->left.size -= bytes;
  unzip->crc = gpu_crc(unzip->crc, to, bytes);
  return true;
}

bool gpu_unzip_skip(gpu_unzip *unzip, uint64_t bytes, gpu_error *error) {
  unsigned char unused[1024];
  for (size_t size; bytes > 0; bytes -= size) {
    size = bytes < sizeof unused ? (size_t)bytes : sizeof unused;
    if (!gpu_unzip_read(unzip, unused, size, error)) return false;
  }
  return true;
}

bool gpu_unzip_verify(gpu_unzip *unzip, gpu_error *error) {
  unsigned char more;
  if (unzip->left.deflated && !unpack(unzip, &more, 1, error)) return false;
  if (unzip->left.deflated && unzip->stream.avail_out == 0)
    return damaged("it unpacks to more than it says", error);
  return unzip->crc == unzip->left.crc || damaged("a checksum is wrong", error);
}

void gpu_unzip_close(gpu_unzip *unzip) {
  if (unzip->window) unzip->zlib.inflateEnd(&unzip->stream);
  free(unzip->window);
  unzip->window = NULL;
}
