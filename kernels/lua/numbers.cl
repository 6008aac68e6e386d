// Lua's arithmetic, where C's differs. A kernel takes only the paragraphs that it uses from these
// files, so a definition has no blank line inside. `real` is the kernel's float type.

// An item that has failed may go on with a divisor of 0, and the least integer over -1 traps.
int gpu_divide_int(int a, int b) {
  if (b == 0 || b == -1) return b ? (int)(0 - (uint)a) : 0;
  return a / b - (a % b != 0 && (a ^ b) < 0);
}

int gpu_modulo_int(int a, int b) {
  int rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

long gpu_divide_long(long a, long b) {
  if (b == 0 || b == -1) return b ? (long)(0 - (ulong)a) : 0;
  return a / b - (a % b != 0 && (a ^ b) < 0);
}

long gpu_modulo_long(long a, long b) {
  long rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

long gpu_remainder_long(long a, long b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

long gpu_shift_left(long a, long count) {
  if (count <= -64 || count >= 64) return 0;
  return (long)(count < 0 ? (ulong)a >> -count : (ulong)a << count);
}

long gpu_shift_right(long a, long count) {
  return gpu_shift_left(a, (long)(0 - (ulong)count));
}

uint gpu_absolute_int(int a) {
  return a < 0 ? 0 - (uint)a : (uint)a;
}

ulong gpu_absolute_long(long a) {
  return a < 0 ? 0 - (ulong)a : (ulong)a;
}

real gpu_float_modulo(real a, real b) {
  real rest = fmod(a, b);
  return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}

// Lua keeps the first of two that are equal or unordered. `b < a ? b : a` says that too, but
// compilers turn it into an instruction that does not. Intel's `fmin` can give a NaN, so it gets
// none.
real gpu_float_min(real a, real b) {
  return a < b || a > b ? fmin(a, b) : a;
}

real gpu_float_max(real a, real b) {
  return a < b || a > b ? fmax(a, b) : a;
}

int gpu_fits_integer(real a) {
  return a >= -0x1p63f && a < 0x1p63f;
}

// -1, 0 or 1 as `a` is below, at or above `b`, exactly; 2 for a NaN. Rounding keeps the order, so
// only a tie needs a closer look.
int gpu_order(long a, real b) {
  real rounded = (real)a;
  if (rounded != b) return rounded < b ? -1 : rounded > b ? 1 : 2;
  if (b >= 0x1p63f) return -1;
  return a < (long)b ? -1 : a > (long)b;
}

// OpenCL lets a float quotient be 2.5 ulp off; one step of refinement makes 6 / 3 exactly 2. A
// large step comes from a denormal that the device has flushed. Only the operations' kernels
// define GROUP, their count of items in a group.
real gpu_quotient(real a, real b) {
  real quotient = a / b;
#if !defined(__GPU_TRANSLATED__) && GROUP > 1
  real refined = quotient + fma(-quotient, b, a) / b;
  if (sizeof(real) == 4 && fabs(refined - quotient) < fabs(quotient) * 0x1p-20f) return refined;
#endif
  return quotient;
}

// The float beside `value` whose last bit is 1, unless a float has its value.
double gpu_round_to_odd(double value) {
  uint bits = as_uint((float)value);
  if (as_float(bits) == value || isnan(value)) return value;
  return as_float((fabs(as_float(bits)) > fabs(value) ? bits - 1 : bits) | 1);
}

// Rounds to nearest, and ties to even. A double first goes to the odd float beside it.
ushort gpu_to_bf16(real value) {
  uint bits = as_uint((float)value);
  if (isnan(value)) return bits >> 16 | 0x40;
  if (sizeof(real) == 8 && as_float(bits) != value)
    bits = (fabs(as_float(bits)) > fabs(value) ? bits - 1 : bits) | 1;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Unlike Lua's, these two give a NaN from either side.
real gpu_minimum(real a, real b) {
  return isnan(b) ? b : gpu_float_min(a, b);
}

real gpu_maximum(real a, real b) {
  return isnan(b) ? b : gpu_float_max(a, b);
}

real gpu_sign(real x) {
  return isnan(x) ? x : (real)((x > 0) - (x < 0));
}

// A product in the chain rule. What has no effect has no slope, even if it is infinite or NaN.
real gpu_chain(real a, real b) {
  return a == 0 || b == 0 ? 0 : a * b;
}

// The slope of the greater of two by the first. A tie shares it.
real gpu_share(real a, real b) {
  return a < b ? 0 : a == b ? (real)0.5f : 1;
}

// The exponent is never positive, so nothing overflows and a tiny result keeps its digits.
real gpu_sigmoid(real x) {
  real small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

// The place of a key among records that start with theirs, in order; from 1, or 0. Where the keys
// have no gap before it, the first guess finds it.
uint gpu_find_key(global const long *records, uint count, uint words, long key) {
  ulong guess = count > 0 ? (ulong)key - (ulong)records[0] : 0;
  if (guess < count && records[(uint)guess * words] == key) return (uint)guess + 1;
  uint low = 0, high = count;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (records[middle * words] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low < count && records[low * words] == key ? low + 1 : 0;
}
