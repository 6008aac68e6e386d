#include "format/png_stream.h"

#include <string.h>

#define HEADER_BYTES 8 /* a chunk's length and name */
#define CRC_BYTES 4
#define LONGEST_RUN (0x7fffffffu - CRC_BYTES)

/* A CRC is a polynomial over the bits 0 and 1, whose constant term is in its highest bit. */
#define MODULUS 0xedb88320u
#define ONE 0x80000000u
#define CRC_OF_NAME 0x35af061eu /* of "IDAT", which each chunk's CRC starts with */

static uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? MODULUS : 0))
    if (a & ONE) product ^= b;
  return product;
}

/* The CRC of a run with one more chunk. It comes from the CRCs that the file states and not from
 * the data, so libpng's check of the run fails if that of a chunk would have. */
static uint32_t extend_crc(uint32_t run, uint32_t length, uint32_t chunk) {
  uint32_t shifted = run ^ CRC_OF_NAME;
  for (uint32_t power = ONE >> 8; length; length >>= 1, power = multiply(power, power))
    if (length & 1) shifted = multiply(shifted, power);
  return shifted ^ chunk;
}

static uint32_t get_word(const unsigned char *bytes) {
  return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static void put_word(unsigned char *bytes, uint32_t word) {
  for (int i = 0; i < 4; i++) bytes[i] = (unsigned char)(word >> (24 - 8 * i));
}

static bool fits_run(const unsigned char *header, uint32_t total) {
  return memcmp(header + 4, "IDAT", 4) == 0 && get_word(header) <= LONGEST_RUN - total;
}

/* Looks ahead from the data of a run's first chunk, and puts the run's length in its header. */
static bool begin_run(gpu_png_stream *stream) {
  gpu_input *input = stream->input;
  uint64_t start = input->position;
  unsigned char header[HEADER_BYTES];
  memcpy(header, stream->made, sizeof header);
  uint32_t total = 0;
  do {
    total += get_word(header);
    stream->chunks_left++;
  } while (gpu_input_seek(input, input->position + get_word(header) + CRC_BYTES, stream->error) &&
           gpu_input_read(input, header, sizeof header, stream->error) && fits_run(header, total));
  stream->plain = stream->length = get_word(stream->made);
  stream->crc = CRC_OF_NAME;
  put_word(stream->made, total);
  return gpu_input_seek(input, start, stream->error);
}

static bool begin_chunk(gpu_png_stream *stream) {
  if (!gpu_input_read(stream->input, stream->made, HEADER_BYTES, stream->error)) return false;
  stream->made_size = HEADER_BYTES;
  stream->plain = (uint64_t)get_word(stream->made) + CRC_BYTES;
  return !fits_run(stream->made, 0) || begin_run(stream);
}

/* Passes from the data of one chunk of a run to that of the next, or to the run's CRC. */
static bool continue_run(gpu_png_stream *stream) {
  unsigned char bytes[CRC_BYTES + HEADER_BYTES];
  bool last = --stream->chunks_left == 0;
  if (!gpu_input_read(stream->input, bytes, last ? CRC_BYTES : sizeof bytes, stream->error))
    return false;
  stream->crc = extend_crc(stream->crc, stream->length, get_word(bytes));
  if (last) {
    put_word(stream->made, stream->crc);
    stream->made_size = CRC_BYTES;
  } else {
    stream->plain = stream->length = get_word(bytes + CRC_BYTES);
  }
  return true;
}

bool gpu_png_stream_read(gpu_png_stream *stream, unsigned char *to, size_t bytes) {
  for (size_t count; bytes > 0; to += count, bytes -= count) {
    count = 0;
    if (stream->made_given < stream->made_size) {
      count = gpu_smaller(bytes, stream->made_size - stream->made_given);
      memcpy(to, stream->made + stream->made_given, count);
      stream->made_given += count;
    } else if (stream->plain > 0) {
      count = bytes < stream->plain ? bytes : (size_t)stream->plain;
      if (!gpu_input_read(stream->input, to, count, stream->error)) return false;
      stream->plain -= count;
    } else {
      stream->made_size = stream->made_given = 0;
      if (!(stream->chunks_left ? continue_run(stream) : begin_chunk(stream))) return false;
    }
  }
  return true;
}
