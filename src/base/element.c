#include "base/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *const gpu_type_names[GPU_TYPE_COUNT + 1] = {"f16",  "f32", "f64",  "i8",  "i16", "i32",
                                                        "i64",  "u8",  "u16",  "u32", "u64", "bool",
                                                        "bf16", "c64", "c128", NULL};
const unsigned char gpu_type_sizes[GPU_TYPE_COUNT] = {2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 8, 16};

#define HALF_MAX 65504.0
#define BF16_MAX 0x1.fep127

/* The finite magnitudes that round to infinity start at these. */
#define HALF_OVERFLOW 65520.0
#define BF16_OVERFLOW 0x1.ffp127
#define FLOAT_OVERFLOW 0x1.ffffffp127

static const struct {
  int64_t least;
  uint64_t most;
} ranges[GPU_TYPE_COUNT] = {[GPU_I8] = {INT8_MIN, INT8_MAX},
                            [GPU_U8] = {0, UINT8_MAX},
                            [GPU_I16] = {INT16_MIN, INT16_MAX},
                            [GPU_U16] = {0, UINT16_MAX},
                            [GPU_I32] = {INT32_MIN, INT32_MAX},
                            [GPU_U32] = {0, UINT32_MAX},
                            [GPU_I64] = {INT64_MIN, INT64_MAX},
                            [GPU_U64] = {0, UINT64_MAX},
                            [GPU_BOOL] = {0, 1}};

#define LOAD(type, element) (*(type *)memcpy(&(type){0}, element, sizeof(type)))
#define STORE(type, element, value) memcpy(element, &(type){(type)(value)}, sizeof(type))

bool gpu_layout_bytes(const gpu_layout *layout, size_t *bytes) {
  size_t product = gpu_type_sizes[layout->type];
  bool empty = false;
  for (int i = 0; i < layout->rank; i++) {
    size_t length = layout->shape[i];
    empty |= length == 0;
    if (length == 0) continue;
    if ((product | length) >> (4 * sizeof length - 1) && product > PTRDIFF_MAX / length)
      return false;
    product *= length;
  }
  *bytes = empty ? 0 : product;
  return true;
}

bool gpu_layout_same_shape(const gpu_layout *a, const gpu_layout *b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, (size_t)a->rank * sizeof(size_t)) == 0;
}

static double half_to_double(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? ldexp(fraction, -24)
                                     : ldexp(fraction + 1024, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t double_to_half(double value) {
  int sign = signbit(value) ? 0x8000 : 0, exponent = -13;
  double magnitude = fabs(value);
  if (isnan(value)) return (uint16_t)(sign | 0x7e00);
  if (magnitude >= HALF_OVERFLOW) return (uint16_t)(sign | 0x7c00);
  if (magnitude >= 0x1p-14) frexp(magnitude, &exponent);
  /* The leading bit, and any carry out of the fraction, add into the exponent's field. */
  return (uint16_t)(sign | (((exponent + 13) << 10) + (int)rint(ldexp(magnitude, 11 - exponent))));
}

static uint16_t double_to_bf16(double value) {
  int sign = signbit(value) ? 0x8000 : 0, exponent = -125;
  double magnitude = fabs(value);
  if (isnan(value)) return (uint16_t)(sign | 0x7fc0);
  if (magnitude >= BF16_OVERFLOW) return (uint16_t)(sign | 0x7f80);
  if (magnitude >= 0x1p-126) frexp(magnitude, &exponent);
  return (uint16_t)(sign | (((exponent + 125) << 7) + (int)rint(ldexp(magnitude, 8 - exponent))));
}

/* For a type with far fewer digits than a double. The bits that a double has no room for become
 * one bit, so that rounding twice makes no false tie. */
static double integer_to_double(int64_t bits, bool is_unsigned) {
  bool negative = bits < 0 && !is_unsigned;
  uint64_t size = negative ? 0 - (uint64_t)bits : (uint64_t)bits;
  if (size >> 53 && size & 0x7ff) size = (size & ~(uint64_t)0x7ff) | 0x800;
  return negative ? -(double)size : (double)size;
}

double gpu_read_float(gpu_type type, const void *element) {
  if (type == GPU_BF16) return LOAD(float, &(uint32_t){(uint32_t)LOAD(uint16_t, element) << 16});
  if (type == GPU_F32) return LOAD(float, element);
  return type == GPU_F64 ? LOAD(double, element) : half_to_double(LOAD(uint16_t, element));
}

int64_t gpu_read_integer(gpu_type type, const void *element) {
  switch (type) {
  case GPU_I8: return LOAD(int8_t, element);
  case GPU_I16: return LOAD(int16_t, element);
  case GPU_I32: return LOAD(int32_t, element);
  case GPU_U8: return LOAD(uint8_t, element);
  case GPU_U16: return LOAD(uint16_t, element);
  case GPU_U32: return LOAD(uint32_t, element);
  case GPU_BOOL: return LOAD(uint8_t, element) != 0;
  default: return LOAD(int64_t, element);
  }
}

gpu_complex gpu_read_complex(gpu_type type, const void *element) {
  gpu_type part = gpu_type_part(type);
  return (gpu_complex){gpu_read_float(part, element),
                       gpu_read_float(part, (const char *)element + gpu_type_sizes[part])};
}

static void store_bits(gpu_type type, void *element, uint64_t bits) {
  switch (gpu_type_sizes[type]) {
  case 1: STORE(uint8_t, element, bits); break;
  case 2: STORE(uint16_t, element, bits); break;
  case 4: STORE(uint32_t, element, bits); break;
  default: STORE(uint64_t, element, bits);
  }
}

bool gpu_write_float(gpu_type type, void *element, double value) {
  if (type == GPU_F32) {
    if (fabs(value) >= FLOAT_OVERFLOW && !isinf(value)) return false;
    STORE(float, element, value);
  } else if (type == GPU_F64) {
    STORE(double, element, value);
  } else if (type == GPU_F16) {
    if (fabs(value) >= HALF_OVERFLOW && !isinf(value)) return false;
    STORE(uint16_t, element, double_to_half(value));
  } else if (type == GPU_BF16) {
    if (fabs(value) >= BF16_OVERFLOW && !isinf(value)) return false;
    STORE(uint16_t, element, double_to_bf16(value));
  } else if (gpu_type_is_complex(type)) {
    return gpu_write_complex(type, element, (gpu_complex){value, 0});
  } else {
    /* One above the largest value is a power of two, so the comparison is exact. */
    double limit = (double)((ranges[type].most >> 1) + 1) * 2;
    if (value != floor(value) || value < (double)ranges[type].least || value >= limit) return false;
    store_bits(type, element, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
  }
  return true;
}

bool gpu_write_complex(gpu_type type, void *element, gpu_complex value) {
  gpu_type part = gpu_type_part(type);
  return part != type && gpu_write_float(part, element, value.re) &&
         gpu_write_float(part, (char *)element + gpu_type_sizes[part], value.im);
}

static bool holds(gpu_type type, int64_t value) {
  return value < 0 ? value >= ranges[type].least : (uint64_t)value <= ranges[type].most;
}

bool gpu_write_integer(gpu_type type, void *element, int64_t value) {
  if (type == GPU_F32)
    STORE(float, element, value); /* rounds once, not through a double */
  else if (type == GPU_BF16 || type == GPU_C64)
    return gpu_write_float(type, element, integer_to_double(value, false));
  else if (gpu_type_is_float(type) || type == GPU_C128)
    return gpu_write_float(type, element, (double)value);
  else if (type == GPU_U64 || holds(type, value))
    store_bits(type, element, (uint64_t)value);
  else
    return false;
  return true;
}

static void clamp_float(gpu_type type, void *element, double value) {
  if (gpu_type_is_float(type)) {
    double most = type == GPU_F16 ? HALF_MAX : type == GPU_BF16 ? BF16_MAX : FLT_MAX;
    if (!gpu_write_float(type, element, value))
      gpu_write_float(type, element, copysign(most, value));
  } else if (!gpu_write_float(type, element, isnan(value) ? 0 : rint(value))) {
    store_bits(type, element, value < 0 ? (uint64_t)ranges[type].least : ranges[type].most);
  }
}

static void clamp_integer(gpu_type type, void *element, int64_t bits, bool is_unsigned) {
  bool huge = is_unsigned && bits < 0;
  if (type == GPU_F32 && huge)
    STORE(float, element, (uint64_t)bits);
  else if (type == GPU_F32)
    STORE(float, element, bits);
  else if (type == GPU_BF16)
    clamp_float(type, element, integer_to_double(bits, is_unsigned));
  else if (gpu_type_is_float(type))
    clamp_float(type, element, huge ? (double)(uint64_t)bits : (double)bits);
  else if (huge ? type == GPU_U64 : holds(type, bits))
    store_bits(type, element, (uint64_t)bits);
  else
    store_bits(type, element, bits < 0 && !huge ? (uint64_t)ranges[type].least : ranges[type].most);
}

static void convert_real(gpu_type to_type, char *target, gpu_type from_type, const char *source) {
  if (to_type == GPU_BOOL)
    *target = (char)(gpu_type_is_float(from_type) ? gpu_read_float(from_type, source) != 0
                                                  : gpu_read_integer(from_type, source) != 0);
  else if (gpu_type_is_float(from_type))
    clamp_float(to_type, target, gpu_read_float(from_type, source));
  else
    clamp_integer(to_type, target, gpu_read_integer(from_type, source), from_type == GPU_U64);
}

void gpu_convert(gpu_type to_type, void *to, gpu_type from_type, const void *from, size_t count) {
  gpu_type to_part = gpu_type_part(to_type), from_part = gpu_type_part(from_type);
  for (size_t i = 0; i < count; i++) {
    char *target = (char *)to + i * gpu_type_sizes[to_type];
    const char *source = (const char *)from + i * gpu_type_sizes[from_type];
    convert_real(to_part, target, from_part, source);
    if (to_part == to_type && from_part == from_type) continue;
    double im = from_part == from_type ? 0 : gpu_read_complex(from_type, source).im;
    if (to_part != to_type)
      clamp_float(to_part, target + gpu_type_sizes[to_part], im);
    else if (im != 0)
      *target = 1;
  }
}

gpu_type gpu_type_named(const char *name) {
  int type = 0;
  while (type < GPU_TYPE_COUNT && !(name && strcmp(name, gpu_type_names[type]) == 0)) type++;
  return (gpu_type)type;
}
