/* The codec of .npy files, and the parts of it that .npz shares. */
#ifndef GPU_FORMAT_NPY_H
#define GPU_FORMAT_NPY_H

#include "format/codec.h"

extern const gpu_codec gpu_npy_codec;

#define GPU_NPY_START_SIZE 448

/* Describes the array of a .npy file of `size` bytes, which `read` gives from their start. */
bool gpu_npy_describe(bool (*read)(void *source, void *to, size_t bytes, gpu_error *error),
                      void *source, uint64_t size, gpu_stored *array, gpu_error *error);

/* Makes all that comes before the elements, and gives its size. */
size_t gpu_npy_start(const gpu_layout *layout, char start[GPU_NPY_START_SIZE]);

#endif
