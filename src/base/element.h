/* Element types and array layouts. */
#ifndef GPU_BASE_ELEMENT_H
#define GPU_BASE_ELEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPU_MAX_RANK 8

typedef enum {
  GPU_F16,
  GPU_F32,
  GPU_F64,
  GPU_I8,
  GPU_I16,
  GPU_I32,
  GPU_I64,
  GPU_U8,
  GPU_U16,
  GPU_U32,
  GPU_U64,
  GPU_BOOL, /* one byte; any value but 0 is true */
  GPU_BF16, /* the upper half of an f32 */
  GPU_C64,
  GPU_C128,
  GPU_TYPE_COUNT
} gpu_type;

typedef struct {
  double re, im;
} gpu_complex;

/* Room for one element of any type. */
typedef struct {
  uint64_t words[2];
} gpu_element;

/* A dense, row-major array of 1 to GPU_MAX_RANK dimensions. */
typedef struct {
  gpu_type type;
  int rank;
  size_t shape[GPU_MAX_RANK];
} gpu_layout;

extern const char *const gpu_type_names[GPU_TYPE_COUNT + 1]; /* ends with NULL */
extern const unsigned char gpu_type_sizes[GPU_TYPE_COUNT];

/* GPU_TYPE_COUNT for NULL and for any other name. */
gpu_type gpu_type_named(const char *name);

static inline bool gpu_type_is_float(gpu_type type) {
  return type <= GPU_F64 || type == GPU_BF16;
}

static inline bool gpu_type_is_complex(gpu_type type) {
  return type == GPU_C64 || type == GPU_C128;
}

/* The type of a complex element's two parts, of which the real one comes first. Any other type is
 * its own. */
static inline gpu_type gpu_type_part(gpu_type type) {
  return type == GPU_C64 ? GPU_F32 : type == GPU_C128 ? GPU_F64 : type;
}

/* False when the product of the dimensions that are not 0, in bytes, is above PTRDIFF_MAX. */
bool gpu_layout_bytes(const gpu_layout *layout, size_t *bytes);

bool gpu_layout_same_shape(const gpu_layout *a, const gpu_layout *b);

/* Elements may be unaligned. A u64 is read and written as the bit pattern of an int64_t, and a
 * bool as 0 or 1. */
double gpu_read_float(gpu_type type, const void *element);
int64_t gpu_read_integer(gpu_type type, const void *element);
gpu_complex gpu_read_complex(gpu_type type, const void *element);

/* Store a number in an element of any type, or return false when the type cannot hold it. */
bool gpu_write_float(gpu_type type, void *element, double value);
bool gpu_write_integer(gpu_type type, void *element, int64_t value);
bool gpu_write_complex(gpu_type type, void *element, gpu_complex value);

/* Rounds to nearest, ties to even, and clamps. NaN becomes 0 in an integer type. In a bool, all
 * but 0 is true. A complex type converts only to a complex type or to bool. */
void gpu_convert(gpu_type to_type, void *to, gpu_type from_type, const void *from, size_t count);

#endif
