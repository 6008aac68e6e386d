/* The codec of .safetensors files. */
#ifndef GPU_FORMAT_SAFETENSORS_H
#define GPU_FORMAT_SAFETENSORS_H

#include "format/codec.h"

extern const gpu_codec gpu_safetensors_codec;

#endif
