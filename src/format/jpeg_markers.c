#include "format/jpeg_markers.h"

#include "format/codec.h"

#include <string.h>

enum {
  FIRST_FRAME = 0xc0,
  PROGRESSIVE = 0xc2,
  HUFFMAN = 0xc4,
  ARITHMETIC = 0xc8,
  CONDITIONING = 0xcc,
  LAST_FRAME = 0xcf,
  FIRST_RESTART = 0xd0,
  START = 0xd8,
  END = 0xd9,
  SCAN = 0xda,
  JFIF = 0xe0,
  EXIF = 0xe1
};
enum { ORIENTATION_TAG = 0x112, TIFF_SHORT = 3, TIFF_LONG = 4, TIFF_ENTRY = 12 };

/* Each scan is a pass over the whole picture, and may take only a few bytes. */
#define MOST_SCANS 500

/* Huffman's code spends a bit on each block of 64 pixels, and no channel has under half of them
 * unless another has them all. Arithmetic coding has no such floor, so small pictures are let be.
 */
#define MOST_PIXELS_A_BYTE 1024
#define SMALL_PICTURE ((size_t)1 << 24)

/* EXIF is a TIFF file, whose first directory has the tag. Gives 0 if that is absent or damaged. */
static int find_orientation(const unsigned char *tiff, size_t size) {
  if (size < 8 || (memcmp(tiff, "II*\0", 4) != 0 && memcmp(tiff, "MM\0*", 4) != 0)) return 0;
  uint64_t (*get)(const unsigned char *, int) = tiff[0] == 'I' ? gpu_get_little : gpu_get_big;
  uint64_t start = get(tiff + 4, 4);
  if (start > size - 2) return 0;
  size_t count = gpu_smaller((size_t)get(tiff + start, 2), (size - 2 - (size_t)start) / TIFF_ENTRY);
  for (const unsigned char *entry = tiff + start + 2; count-- > 0; entry += TIFF_ENTRY) {
    uint64_t type = get(entry + 2, 2), value = get(entry + 8, type == TIFF_SHORT ? 2 : 4);
    if (get(entry, 2) == ORIENTATION_TAG)
      return (type == TIFF_SHORT || type == TIFF_LONG) && value <= 8 ? (int)value : 0;
  }
  return 0;
}

static bool read_frame(int marker, const unsigned char *frame, size_t size, size_t file_size,
                       gpu_jpeg_facts *facts, gpu_error *error) {
  if (size < 6 || facts->components)
    return gpu_fail(error, GPU_FILE_ERROR,
                    "the picture is damaged (a frame header is short, or comes twice)");
  if (frame[0] != 8)
    return gpu_fail(error, GPU_FILE_ERROR, "JPEG files of %d bits a sample are not supported",
                    frame[0]);
  if ((marker & ~ARITHMETIC) > (PROGRESSIVE & ~ARITHMETIC))
    return gpu_fail(error, GPU_FILE_ERROR,
                    "lossless and hierarchical JPEG files are not supported");
  facts->height = (size_t)gpu_get_big(frame + 1, 2);
  facts->width = (size_t)gpu_get_big(frame + 3, 2);
  facts->components = frame[5];
  if (frame[5] != 1 && frame[5] != 3 && frame[5] != 4)
    return gpu_fail(error, GPU_FILE_ERROR, "JPEG files of %d channels are not supported", frame[5]);
  if (!gpu_check_pixels(facts->height, facts->width, GPU_FILE_ERROR, error)) return false;
  size_t pixels = facts->height * facts->width;
  return pixels / MOST_PIXELS_A_BYTE <= file_size ||
         (marker > ARITHMETIC && pixels <= SMALL_PICTURE) ||
         gpu_fail(error, GPU_FILE_ERROR,
                  "the file is truncated (it is too short to hold %zu x %zu pixels)", facts->width,
                  facts->height);
}

/* What cameras get wrong in a segment, without harm to a sample. */
static void mend(int marker, unsigned char *data, size_t length, bool is_progressive) {
  static const unsigned char whole_blocks[] = {0, 63, 0};
  if (marker == JFIF && length > 5 && memcmp(data, "JFIF", 5) == 0) data[5] = 1;
  if (marker == SCAN && length > 3 && !is_progressive) memcpy(data + length - 3, whole_blocks, 3);
}

bool gpu_jpeg_survey(unsigned char *file, size_t size, gpu_jpeg_facts *facts, gpu_error *error) {
  *facts = (gpu_jpeg_facts){0};
  unsigned char *next = file, *end = file + size;
  unsigned char *gap = NULL; /* the end of the last segment, unless a scan's data follows that */
  int scans = 0;
  bool is_progressive = false;
  /* In a scan's data, 0xff is followed by 0 or by a marker that has no length. */
  while (end - next >= 2 && (next = memchr(next, 0xff, (size_t)(end - next) - 1)) != NULL) {
    int marker = *++next;
    if (marker <= 1 || marker == 0xff || (marker >= FIRST_RESTART && marker <= START)) continue;
    if (gap) memset(gap, 0xff, (size_t)(next - gap)); /* stray bytes become legal padding */
    if (marker == END) {
      if (facts->orientation == 0) facts->orientation = 1;
      return (facts->components && scans) ||
             gpu_fail(error, GPU_FILE_ERROR, "the file has no picture");
    }
    size_t length = end - next < 3 ? SIZE_MAX : (size_t)gpu_larger(gpu_get_big(next + 1, 2), 2);
    if (length >= (size_t)(end - next)) break;
    unsigned char *data = next + 3;
    next += 1 + length;
    length -= 2;
    gap = marker == SCAN ? NULL : next;
    is_progressive =
        is_progressive || marker == PROGRESSIVE || marker == (PROGRESSIVE | ARITHMETIC);
    mend(marker, data, length, is_progressive);
    if (marker == EXIF && !facts->orientation && length >= 6 && memcmp(data, "Exif", 5) == 0)
      facts->orientation = find_orientation(data + 6, length - 6);
    if (marker == SCAN && ++scans > MOST_SCANS)
      return gpu_fail(error, GPU_FILE_ERROR, "the picture is past the limit of %d scans",
                      MOST_SCANS);
    if (marker >= FIRST_FRAME && marker <= LAST_FRAME && marker != HUFFMAN &&
        marker != ARITHMETIC && marker != CONDITIONING &&
        !read_frame(marker, data, length, size, facts, error))
      return false;
  }
  return gpu_fail(error, GPU_FILE_ERROR, "the file is truncated");
}
