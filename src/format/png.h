/* The codec of .png files. */
#ifndef GPU_FORMAT_PNG_H
#define GPU_FORMAT_PNG_H

#include "format/codec.h"

extern const gpu_codec gpu_png_codec;

#endif
