#include "core/program/bounds.h"

#include <math.h>
#include <stddef.h>

#define EXACT 0x1p52

const char *const gpu_bound_names[] = {"constant", "word",   "size", "span", "hull", "below",
                                       "above",    "except", "min",  "max",  "add",  "sub",
                                       "mul",      "idiv",   "mod",  NULL};

static double lesser(double a, double b) {
  return a < b ? a : b;
}

static double greater(double a, double b) {
  return a > b ? a : b;
}

static gpu_interval anything(void) {
  return (gpu_interval){-INFINITY, INFINITY};
}

static bool is_exact(gpu_interval x) {
  return x.low > -EXACT && x.high < EXACT;
}

/* A result that is not exact may also have wrapped on the device, so it says nothing. */
static gpu_interval checked(double low, double high) {
  gpu_interval x = {low, high};
  return is_exact(x) ? x : anything();
}

static gpu_interval corners(double a, double b, double c, double d) {
  return checked(lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d)));
}

static gpu_interval arithmetic(gpu_bound_operation operation, gpu_interval a, gpu_interval b) {
  if (operation == GPU_BOUND_MODULO && b.low > 0) {
    if (!is_exact(a) || a.low != a.high || b.low != b.high) return checked(0, b.high - 1);
    double rest = a.low - floor(a.low / b.low) * b.low;
    return checked(rest, rest);
  }
  if (!is_exact(a) || !is_exact(b)) return anything();
  if (operation == GPU_BOUND_ADD) return checked(a.low + b.low, a.high + b.high);
  if (operation == GPU_BOUND_SUBTRACT) return checked(a.low - b.high, a.high - b.low);
  if (operation == GPU_BOUND_MULTIPLY)
    return corners(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
  if (b.low <= 0) return anything();
  return corners(floor(a.low / b.low), floor(a.low / b.high), floor(a.high / b.low),
                 floor(a.high / b.high));
}

static gpu_interval combine(gpu_bound_operation operation, gpu_interval a, gpu_interval b) {
  if (a.low > a.high) return operation == GPU_BOUND_HULL ? b : a;
  if (b.low > b.high) return operation == GPU_BOUND_HULL ? a : b;
  switch (operation) {
  case GPU_BOUND_SIZE: return a.low > 0 ? a : anything();
  case GPU_BOUND_SPAN: return (gpu_interval){a.low, b.high};
  case GPU_BOUND_HULL: return (gpu_interval){lesser(a.low, b.low), greater(a.high, b.high)};
  case GPU_BOUND_BELOW: return (gpu_interval){a.low, lesser(a.high, b.high)};
  case GPU_BOUND_ABOVE: return (gpu_interval){greater(a.low, b.low), a.high};
  case GPU_BOUND_EXCEPT:
    return b.low != b.high ? a
                           : (gpu_interval){a.low + (a.low == b.low), a.high - (a.high == b.low)};
  case GPU_BOUND_MIN: return (gpu_interval){lesser(a.low, b.low), lesser(a.high, b.high)};
  case GPU_BOUND_MAX: return (gpu_interval){greater(a.low, b.low), greater(a.high, b.high)};
  default: return arithmetic(operation, a, b);
  }
}

void gpu_bounds_evaluate(gpu_bound *steps, int count, const int64_t *words) {
  for (gpu_bound *step = steps; step < steps + count; step++) {
    if (step->operation == GPU_BOUND_CONSTANT)
      step->result = checked((double)step->a, (double)step->b);
    else if (step->operation == GPU_BOUND_WORD)
      step->result = checked((double)words[step->a], (double)words[step->a]);
    else
      step->result = combine(step->operation, steps[step->a].result, steps[step->b].result);
  }
}
