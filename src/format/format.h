/* Arrays in files. Any thread may call. Messages start with the path. */
#ifndef GPU_FORMAT_H
#define GPU_FORMAT_H

#include "format/array.h"

/* Free memory that is enough to open libpng. With less, it would seem to be missing. */
#define GPU_FORMAT_ROOM ((size_t)4 << 20)

/* Reads a .npy or .png file, told apart by its first bytes. The caller frees `array->data`.
 * A file that is missing, damaged, of a refused kind or past a limit is GPU_FILE_ERROR; a missing
 * libpng is GPU_NOT_SUPPORTED. */
bool gpu_format_load(const char *path, gpu_array *array, gpu_error *error);

/* Whether the path's extension, in any case, names a format that can hold `layout`. If not, the
 * error is GPU_NOT_SUPPORTED and says what would do. */
bool gpu_format_accepts(const char *path, const gpu_layout *layout, gpu_error *error);

/* Writes an accepted array. A failure leaves any old file whole. */
bool gpu_format_save(const char *path, const gpu_array *array, gpu_error *error);

#endif
