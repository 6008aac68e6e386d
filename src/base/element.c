#include "base/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *const gpu_type_names[GPU_TYPE_COUNT + 1] = {
    "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "bool", NULL};
const unsigned char gpu_type_sizes[GPU_TYPE_COUNT] = {2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1};

#define HALF_MAX 65504.0

/* The finite magnitudes that round to infinity start at these. */
#define HALF_OVERFLOW 65520.0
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

double gpu_read_float(gpu_type type, const void *element) {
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
  } else {
    /* One above the largest value is a power of two, so the comparison is exact. */
    double limit = (double)((ranges[type].most >> 1) + 1) * 2;
    if (value != floor(value) || value < (double)ranges[type].least || value >= limit) return false;
    store_bits(type, element, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
  }
  return true;
}

static bool holds(gpu_type type, int64_t value) {
  return value < 0 ? value >= ranges[type].least : (uint64_t)value <= ranges[type].most;
}

bool gpu_write_integer(gpu_type type, void *element, int64_t value) {
  if (type == GPU_F32)
    STORE(float, element, value); /* rounds once, not through a double */
  else if (gpu_type_is_float(type))
    return gpu_write_float(type, element, (double)value);
  else if (type == GPU_U64 || holds(type, value))
    store_bits(type, element, (uint64_t)value);
  else
    return false;
  return true;
}

static void clamp_float(gpu_type type, void *element, double value) {
  if (gpu_type_is_float(type)) {
    if (!gpu_write_float(type, element, value))
      gpu_write_float(type, element, copysign(type == GPU_F16 ? HALF_MAX : FLT_MAX, value));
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
  else if (gpu_type_is_float(type))
    clamp_float(type, element, huge ? (double)(uint64_t)bits : (double)bits);
  else if (huge ? type == GPU_U64 : holds(type, bits))
    store_bits(type, element, (uint64_t)bits);
  else
    store_bits(type, element, bits < 0 && !huge ? (uint64_t)ranges[type].least : ranges[type].most);
}

void gpu_convert(gpu_type to_type, void *to, gpu_type from_type, const void *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    char *target = (char *)to + i * gpu_type_sizes[to_type];
    const char *source = (const char *)from + i * gpu_type_sizes[from_type];
    if (to_type == GPU_BOOL)
      *target = (char)(gpu_type_is_float(from_type) ? gpu_read_float(from_type, source) != 0
                                                    : gpu_read_integer(from_type, source) != 0);
    else if (gpu_type_is_float(from_type))
      clamp_float(to_type, target, gpu_read_float(from_type, source));
    else
      clamp_integer(to_type, target, gpu_read_integer(from_type, source), from_type == GPU_U64);
  }
}

gpu_type gpu_type_named(const char *name) {
  int type = 0;
  while (type < GPU_TYPE_COUNT && !(name && strcmp(name, gpu_type_names[type]) == 0)) type++;
  return (gpu_type)type;
}
