/* The header of a .npy file: a Python dictionary of `descr`, `fortran_order` and `shape`. */
#ifndef GPU_FORMAT_NPY_HEADER_H
#define GPU_FORMAT_NPY_HEADER_H

#include "format/array.h"

/* `text` holds `length` bytes and then a NUL. It sets the layout of `header`, and its three flags.
 */
bool gpu_npy_header_parse(const char *text, size_t length, gpu_stored *header, gpu_error *error);

/* Adds the dictionary of a row-major array in the host's byte order to the string in `text`. */
void gpu_npy_header_append(char *text, size_t size, const gpu_layout *layout);

#endif
