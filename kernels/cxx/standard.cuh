// Stands in for the host's headers that device code includes by habit. A run-time compiler has
// their functions built in, and lacks only these names.
#ifndef __GPU_STANDARD
#define __GPU_STANDARD

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
#if !defined(__HIPCC_RTC__) || HIP_VERSION_MAJOR >= 7
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif
typedef decltype((char *)0 - (char *)0) intptr_t;
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
typedef decltype(sizeof(0)) uintptr_t;

namespace std {
using ::int16_t;
using ::int32_t;
using ::int64_t;
using ::int8_t;
using ::intptr_t;
using ::ptrdiff_t;
using ::size_t;
using ::uint16_t;
using ::uint32_t;
using ::uint64_t;
using ::uint8_t;
using ::uintptr_t;
#ifndef __HIPCC_RTC__
using ::abs, ::fabs, ::floor, ::ceil, ::round, ::trunc, ::fmin, ::fmax, ::fmod, ::fma, ::sqrt;
using ::exp, ::exp2, ::log, ::log2, ::log10, ::pow, ::sin, ::cos, ::tan, ::tanh, ::atan, ::atan2;
using ::isnan, ::isinf, ::isfinite;
#endif
} // namespace std

#ifndef INT_MAX
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#endif
#ifndef INT32_MAX
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807ll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ull
#endif
#ifndef FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef M_PI
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif

#endif
