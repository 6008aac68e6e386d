#include "base/complex_math.h"

#include <complex.h>
#include <math.h>

#define MOST_FACTORS 100 /* a whole power below this is a product */

typedef union {
  gpu_complex parts;
  double complex whole;
} both;

gpu_complex gpu_complex_add(gpu_complex a, gpu_complex b) {
  return (gpu_complex){a.re + b.re, a.im + b.im};
}

gpu_complex gpu_complex_subtract(gpu_complex a, gpu_complex b) {
  return (gpu_complex){a.re - b.re, a.im - b.im};
}

gpu_complex gpu_complex_multiply(gpu_complex a, gpu_complex b) {
  return (gpu_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Smith's method, which squares nothing. */
gpu_complex gpu_complex_divide(gpu_complex a, gpu_complex b) {
  if (b.re == 0 && b.im == 0) return (gpu_complex){a.re * INFINITY, a.im * INFINITY};
  if (fabs(b.re) >= fabs(b.im)) {
    double ratio = b.im / b.re, size = b.re + b.im * ratio;
    return (gpu_complex){(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
  }
  double ratio = b.re / b.im, size = b.im + b.re * ratio;
  return (gpu_complex){(a.re * ratio + a.im) / size, (a.im * ratio - a.re) / size};
}

gpu_complex gpu_complex_power(gpu_complex a, gpu_complex b) {
  gpu_complex one = {1, 0}, product = one;
  if (b.re == 0 && b.im == 0) return one;
  if (a.re == 0 && a.im == 0) return b.re > 0 ? (gpu_complex){0, 0} : (gpu_complex){NAN, NAN};
  if (b.im != 0 || b.re != floor(b.re) || fabs(b.re) >= MOST_FACTORS)
    return gpu_complex_exp(gpu_complex_multiply(b, gpu_complex_log(a)));
  bool started = false;
  for (int left = (int)fabs(b.re); left > 0; left /= 2, a = gpu_complex_multiply(a, a)) {
    if (left % 2 == 0) continue;
    product = started ? gpu_complex_multiply(product, a) : a;
    started = true;
  }
  return b.re < 0 ? gpu_complex_divide(one, product) : product;
}

gpu_complex gpu_complex_exp(gpu_complex z) {
  return (both){.whole = cexp((both){z}.whole)}.parts;
}

gpu_complex gpu_complex_log(gpu_complex z) {
  return (both){.whole = clog((both){z}.whole)}.parts;
}

gpu_complex gpu_complex_sqrt(gpu_complex z) {
  return (both){.whole = csqrt((both){z}.whole)}.parts;
}
