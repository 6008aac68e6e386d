/* Interval arithmetic over the integers of a launch. It shows that checks which a Lua kernel has
 * left out cannot fail; lua/gpu/compiler/passes/bounds.lua writes the steps. */
#ifndef GPU_CORE_BOUNDS_H
#define GPU_CORE_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  GPU_BOUND_CONSTANT, /* from `a` to `b` */
  GPU_BOUND_WORD,     /* the launch's word `a`; in all the rest, both are earlier steps */
  GPU_BOUND_SIZE,     /* `a`, if it is above 0 */
  GPU_BOUND_SPAN,     /* from the low end of `a` to the high end of `b` */
  GPU_BOUND_HULL,
  GPU_BOUND_BELOW, /* what of `a` can be at most `b` */
  GPU_BOUND_ABOVE,
  GPU_BOUND_EXCEPT,
  GPU_BOUND_MIN,
  GPU_BOUND_MAX,
  GPU_BOUND_ADD,
  GPU_BOUND_SUBTRACT,
  GPU_BOUND_MULTIPLY,
  GPU_BOUND_DIVIDE,
  GPU_BOUND_MODULO
} gpu_bound_operation;

extern const char *const gpu_bound_names[]; /* ends with NULL */

/* Doubles do not wrap. An end too large to be exact is infinite; low > high means no value. */
typedef struct {
  double low, high;
} gpu_interval;

typedef struct {
  gpu_bound_operation operation;
  int64_t a, b;
  gpu_interval result;
} gpu_bound;

/* Every value of step `value` is at least `least`, and at most step `most`. */
typedef struct {
  int value, most;
  double least;
} gpu_claim;

void gpu_bounds_evaluate(gpu_bound *steps, int count, const int64_t *words);

static inline bool gpu_claim_holds(const gpu_claim *claim, const gpu_bound *steps) {
  gpu_interval value = steps[claim->value].result;
  return value.low > value.high ||
         (value.low >= claim->least && value.high <= steps[claim->most].result.low);
}

#endif
