// b:convert(type): rounds to nearest and clamps; NaN becomes 0 in an integer type. One kernel
// serves every pair of types, so that a device compiles once. All items take the same branches.
#ifdef cl_khr_fp64
#define WITH_F64(code) code
#else
#define WITH_F64(code)
#endif

// As gpu_type in src/base/element.h.
enum { F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64 };

#define AT(type, memory) ((global type *)(memory))[i]
#define HALF_LIMIT 65504

// An infinity stays one, and so does a NaN.
#define LIMITED(value, limit)                                                                      \
  (fabs(value) > (limit) && !isinf(value) ? copysign((limit), value) : value)

#define INTEGER_CASES(value, mode)                                                                 \
  case I8: AT(char, to) = convert_char##mode(value); break;                                        \
  case I16: AT(short, to) = convert_short##mode(value); break;                                     \
  case I32: AT(int, to) = convert_int##mode(value); break;                                         \
  case I64: AT(long, to) = convert_long##mode(value); break;                                       \
  case U8: AT(uchar, to) = convert_uchar##mode(value); break;                                      \
  case U16: AT(ushort, to) = convert_ushort##mode(value); break;                                   \
  case U32: AT(uint, to) = convert_uint##mode(value); break;                                       \
  case U64:                                                                                        \
    AT(ulong, to) = convert_ulong##mode(value);                                                    \
    break;

#define STORE_FLOAT(type)                                                                          \
  INLINE void store_##type(global void *to, int to_type, ulong i, type value) {                    \
    type whole = isnan(value) ? 0 : rint(value);                                                   \
    switch (to_type) {                                                                             \
    case F16:                                                                                      \
      vstore_half(narrow_##type(LIMITED(value, (type)HALF_LIMIT)), i, (global half *)to);          \
      break;                                                                                       \
    case F32:                                                                                      \
      AT(float, to) = (float)LIMITED(value, (type)FLT_MAX);                                        \
      break;                                                                                       \
      WITH_F64(case F64 : AT(double, to) = value; break;)                                          \
      INTEGER_CASES(whole, _sat)                                                                   \
    }                                                                                              \
  }

#define STORE_INTEGER(type)                                                                        \
  INLINE void store_##type(global void *to, int to_type, ulong i, type value) {                    \
    switch (to_type) {                                                                             \
    case F16: store_float(to, F16, i, (float)value); break;                                        \
    case F32:                                                                                      \
      AT(float, to) = (float)value;                                                                \
      break;                                                                                       \
      WITH_F64(case F64 : AT(double, to) = (double)value; break;)                                  \
      INTEGER_CASES(value, _sat)                                                                   \
    }                                                                                              \
  }

float narrow_float(float value) {
  return value;
}
STORE_FLOAT(float)

#ifdef cl_khr_fp64
// Some drivers store a double as a half through a float, and so round twice. Rounding to the odd
// neighbour first makes that harmless.
float narrow_double(double value) {
  uint bits = as_uint((float)value);
  if (as_float(bits) == value || isnan(value)) return as_float(bits);
  return as_float((fabs(as_float(bits)) > fabs(value) ? bits - 1 : bits) | 1);
}
STORE_FLOAT(double)
#endif

STORE_INTEGER(long)
STORE_INTEGER(ulong)

INLINE void convert_one(global void *to, int to_type, ulong item, global const void *from,
                        int from_type, ulong i) {
  if (from_type <= F32) {
    float value =
        from_type == F16 ? vload_half(i, (global const half *)from) : AT(const float, from);
    store_float(to, to_type, item, value);
  } else if (from_type == F64) {
    WITH_F64(store_double(to, to_type, item, AT(const double, from));)
  } else if (from_type == U64) {
    store_ulong(to, to_type, item, AT(const ulong, from));
  } else {
    long value = from_type == I8    ? (long)AT(const char, from)
                 : from_type == I16 ? (long)AT(const short, from)
                 : from_type == I32 ? (long)AT(const int, from)
                 : from_type == U8  ? (long)AT(const uchar, from)
                 : from_type == U16 ? (long)AT(const ushort, from)
                 : from_type == U32 ? (long)AT(const uint, from)
                                    : AT(const long, from);
    store_long(to, to_type, item, value);
  }
}

KERNEL convert(global void *to, ulong to_start, global const void *from, ulong from_start,
               ulong to_type, ulong from_type, ulong count) {
  ulong first = get_group_id(0) * (GROUP * STEPS * LANES);
  ulong end = min(count, first + GROUP * STEPS * LANES);
  for (ulong i = first + get_local_id(0); i < end; i += GROUP)
    convert_one(to, to_type, to_start + i, from, from_type, from_start + i);
}
