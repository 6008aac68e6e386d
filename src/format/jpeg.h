/* The codec of JPEG files. */
#ifndef GPU_FORMAT_JPEG_H
#define GPU_FORMAT_JPEG_H

#include "format/codec.h"

extern const gpu_codec gpu_jpeg_codec;

#endif
