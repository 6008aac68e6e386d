/* What a JPEG file's markers say, before any of it is decoded. */
#ifndef GPU_FORMAT_JPEG_MARKERS_H
#define GPU_FORMAT_JPEG_MARKERS_H

#include "base/error.h"

typedef struct {
  size_t height, width;
  int components;
  int orientation; /* EXIF's, from 1 to 8 */
} gpu_jpeg_facts;

/* Fails for a file that ends early, is too short for its pixels, or is of a refused kind.
 * It mends harmless faults between the scans, since TurboJPEG tells only of a file's first fault.
 */
bool gpu_jpeg_survey(unsigned char *file, size_t size, gpu_jpeg_facts *facts, gpu_error *error);

#endif
