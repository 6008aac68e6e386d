/* The codec of .npz files, which are zip archives of .npy files. */
#ifndef GPU_FORMAT_NPZ_H
#define GPU_FORMAT_NPZ_H

#include "format/codec.h"

extern const gpu_codec gpu_npz_codec;

#endif
