/* The codec of .npy files. */
#ifndef GPU_FORMAT_NPY_H
#define GPU_FORMAT_NPY_H

#include "format/codec.h"

extern const gpu_codec gpu_npy_codec;

#endif
