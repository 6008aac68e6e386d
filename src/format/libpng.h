/* The part of libpng 1.6 that is used, declared here so that building needs no png.h.
 * spec/headers/ holds it against the real header. */
#ifndef GPU_FORMAT_LIBPNG_H
#define GPU_FORMAT_LIBPNG_H

#include "base/error.h"

#include <stdint.h>

typedef struct png_struct_def gpu_png;
typedef struct png_info_def gpu_png_info;
typedef struct png_color_struct gpu_png_color; /* three bytes: red, green and blue */
typedef struct png_color_16_struct gpu_png_color_16;
typedef void (*gpu_png_report)(gpu_png *, const char *);
typedef void (*gpu_png_transfer)(gpu_png *, unsigned char *, size_t);
typedef void (*gpu_png_flush)(gpu_png *);

#define GPU_PNG_CONSTANTS(X)                                                                       \
  X(PNG_COLOR_TYPE_GRAY, 0)                                                                        \
  X(PNG_COLOR_TYPE_RGB, 2)                                                                         \
  X(PNG_COLOR_TYPE_PALETTE, 3)                                                                     \
  X(PNG_COLOR_TYPE_GRAY_ALPHA, 4)                                                                  \
  X(PNG_COLOR_TYPE_RGB_ALPHA, 6)                                                                   \
  X(PNG_INTERLACE_NONE, 0)                                                                         \
  X(PNG_COMPRESSION_TYPE_BASE, 0)                                                                  \
  X(PNG_FILTER_TYPE_BASE, 0)                                                                       \
  X(PNG_FILTER_PAETH, 0x80)                                                                        \
  X(PNG_CRC_ERROR_QUIT, 1)                                                                         \
  X(PNG_HANDLE_CHUNK_NEVER, 1)                                                                     \
  X(PNG_UINT_31_MAX, 0x7fffffff)

#define GPU_PNG_FUNCTIONS(X)                                                                       \
  X(const char *, png_get_libpng_ver, (const gpu_png *))                                           \
  X(gpu_png *, png_create_read_struct, (const char *, void *, gpu_png_report, gpu_png_report))     \
  X(gpu_png *, png_create_write_struct, (const char *, void *, gpu_png_report, gpu_png_report))    \
  X(gpu_png_info *, png_create_info_struct, (const gpu_png *))                                     \
  X(void, png_destroy_read_struct, (gpu_png **, gpu_png_info **, gpu_png_info **))                 \
  X(void, png_destroy_write_struct, (gpu_png **, gpu_png_info **))                                 \
  X(void, png_set_read_fn, (gpu_png *, void *, gpu_png_transfer))                                  \
  X(void, png_set_write_fn, (gpu_png *, void *, gpu_png_transfer, gpu_png_flush))                  \
  X(void, png_set_sig_bytes, (gpu_png *, int))                                                     \
  X(void, png_set_user_limits, (gpu_png *, uint32_t, uint32_t))                                    \
  X(void, png_set_chunk_malloc_max, (gpu_png *, size_t))                                           \
  X(void, png_set_crc_action, (gpu_png *, int, int))                                               \
  X(void, png_set_keep_unknown_chunks, (gpu_png *, int, const unsigned char *, int))               \
  X(void, png_set_filter, (gpu_png *, int, int))                                                   \
  X(void, png_set_compression_strategy, (gpu_png *, int))                                          \
  X(void, png_set_compression_level, (gpu_png *, int))                                             \
  X(void, png_set_expand, (gpu_png *))                                                             \
  X(void, png_set_packing, (gpu_png *))                                                            \
  X(void, png_set_swap, (gpu_png *))                                                               \
  X(int, png_set_interlace_handling, (gpu_png *))                                                  \
  X(void, png_read_info, (gpu_png *, gpu_png_info *))                                              \
  X(void, png_read_update_info, (gpu_png *, gpu_png_info *))                                       \
  X(void, png_read_row, (gpu_png *, unsigned char *, unsigned char *))                             \
  X(void, png_read_end, (gpu_png *, gpu_png_info *))                                               \
  X(uint32_t, png_get_image_width, (const gpu_png *, const gpu_png_info *))                        \
  X(uint32_t, png_get_image_height, (const gpu_png *, const gpu_png_info *))                       \
  X(unsigned char, png_get_bit_depth, (const gpu_png *, const gpu_png_info *))                     \
  X(unsigned char, png_get_channels, (const gpu_png *, const gpu_png_info *))                      \
  X(unsigned char, png_get_color_type, (const gpu_png *, const gpu_png_info *))                    \
  X(uint32_t, png_get_PLTE, (const gpu_png *, gpu_png_info *, gpu_png_color **, int *))            \
  X(uint32_t, png_get_tRNS,                                                                        \
    (const gpu_png *, gpu_png_info *, unsigned char **, int *, gpu_png_color_16 **))               \
  X(size_t, png_get_rowbytes, (const gpu_png *, const gpu_png_info *))                             \
  X(void, png_set_IHDR,                                                                            \
    (const gpu_png *, gpu_png_info *, uint32_t, uint32_t, int, int, int, int, int))                \
  X(void, png_write_info, (gpu_png *, const gpu_png_info *))                                       \
  X(void, png_write_row, (gpu_png *, const unsigned char *))                                       \
  X(void, png_write_end, (gpu_png *, gpu_png_info *))

#define GPU_PNG_CONSTANT(name, value) GPU_##name = (value),
enum { GPU_PNG_CONSTANTS(GPU_PNG_CONSTANT) };

#define GPU_PNG_FUNCTION(result, name, parameters) result(*name) parameters;
typedef struct {
  GPU_PNG_FUNCTIONS(GPU_PNG_FUNCTION)
} gpu_libpng;

/* Fills `functions`, or fails with `not supported`. Any thread may call. */
bool gpu_libpng_open(gpu_libpng *functions, gpu_error *error);

#endif
