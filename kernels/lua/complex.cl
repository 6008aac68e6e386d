// Complex arithmetic, with NumPy's results; src/base/complex_math.c is the CPU's. The numbers are
// a + bi and c + di. A function gives its result's real part if `part` is 0, and else the imaginary
// one. Once two such calls are inlined, the compiler does their common work once.

ulong gpu_pack_c64(float re, float im) {
  return (ulong)as_uint(im) << 32 | as_uint(re);
}

ulong2 gpu_pack_c128(double re, double im) {
  return (ulong2)(as_ulong(re), as_ulong(im));
}

// Smith's method, which squares nothing.
real gpu_complex_divide(real part, real a, real b, real c, real d) {
  if (c == 0 && d == 0) return (part == 0 ? a : b) * (real)INFINITY;
  int flat = fabs(c) >= fabs(d);
  real large = flat ? c : d, small = flat ? d : c, ratio = small / large;
  real re = flat ? a + b * ratio : a * ratio + b, im = flat ? b - a * ratio : b * ratio - a;
  return gpu_quotient(part == 0 ? re : im, large + small * ratio);
}

// e^a alone may overflow where its product with a sine does not, so a large one comes in halves.
real gpu_complex_exp(real part, real a, real b) {
  if (part != 0 && b == 0) return b;
  if (isinf(a) && !isfinite(b)) return a < 0 ? 0 : part == 0 ? a : b - b;
  real size = exp(a > 80 ? a / 2 : a), turned = size * (part == 0 ? cos(b) : sin(b));
  return a > 80 ? turned * size : turned;
}

// log |z| is log(large) + log(1 + ratio^2) / 2, which cannot overflow. Near the unit circle those
// two cancel, so there it comes from |z|^2 - 1.
real gpu_complex_log(real part, real a, real b) {
  if (part != 0) return atan2(b, a);
  if (isinf(a) || isinf(b)) return INFINITY;
  int flat = fabs(a) >= fabs(b);
  real large = fabs(flat ? a : b), small = fabs(flat ? b : a);
  real ratio = large == 0 ? small : small / large;
  int near = large > 0.5f && large < 2;
  real excess = near ? fma(large - 1, large + 1, small * small) : ratio * ratio;
  return log1p(excess) / 2 + (near ? 0 : log(large));
}

// The sum under the root is scaled by a power of 4, so that it neither overflows nor loses digits.
real gpu_complex_sqrt(real part, real a, real b) {
  if (isinf(b)) return part == 0 ? fabs(b) : b;
  if (a == 0 && b == 0) return part == 0 ? 0 : b;
  int huge = fabs(a) > 1 || fabs(b) > 1;
  real scale = huge ? 0.25f : 0x1p48f;
  real root = sqrt((fabs(a) * scale + hypot(a * scale, b * scale)) / 2) * (huge ? 2 : 0x1p-24f);
  real other = gpu_quotient(fabs(b), 2 * root);
  return part == 0 ? (a < 0 ? other : root) : copysign(a < 0 ? root : other, b);
}

// A small whole power is a product, so that i^2 is exactly -1.
real gpu_complex_power(real part, real a, real b, real c, real d) {
  if (c == 0 && d == 0) return part == 0 ? 1 : 0;
  if (a == 0 && b == 0) return c > 0 ? 0 : NAN;
  if (d != 0 || c != floor(c) || fabs(c) >= 100) {
    real x = gpu_complex_log(0, a, b), y = gpu_complex_log(1, a, b);
    return gpu_complex_exp(part, c * x - d * y, c * y + d * x);
  }
  real re = 1, im = 0, next;
  for (int left = (int)fabs(c), started = 0; left > 0; started |= left & 1, left >>= 1) {
    if (left & 1) {
      next = started ? re * a - im * b : a;
      im = started ? re * b + im * a : b;
      re = next;
    }
    next = a * a - b * b;
    b = 2 * a * b;
    a = next;
  }
  return c < 0 ? gpu_complex_divide(part, 1, 0, re, im) : part == 0 ? re : im;
}
