// A dense result whose elements come from other places of `a`. The walk has the result's lengths,
// and then for each dimension the length of `a`, its stride, and the place at which it starts. EDGE
// says what lies outside it. A triangle keeps the elements whose column less their row is at most
// `diagonal`, or at least that. Every other element is the value in the first bytes of `number`.

#define CONSTANT 0
#define CLAMP 1
#define MIRROR 2
#define WRAP 3
#define LOWER 4
#define UPPER 5

OFFSET bring_inside(OFFSET at, OFFSET length) {
#if EDGE == CLAMP
  return at < 0 ? 0 : length - 1;
#else
  OFFSET period = EDGE == MIRROR ? 2 * length : length;
  if (at < -period || at >= period) at %= period;
  at += at < 0 ? period : 0;
  return at < length ? at : period - 1 - at;
#endif
}

KERNEL remap(global A *restrict result, ulong result_start, global const A *restrict a,
             ulong a_start, ulong number, ulong more, ulong count, long diagonal WALK_PARAMETERS) {
  const long walk[] = {WALK_WORDS};
  union {
    ulong words[2];
    A value;
  } given = {{number, more}};
  INDEX first = (INDEX)(get_group_id(0) * (STEPS * GROUP) + get_local_id(0));
#if GROUP > 1
  A held[STEPS];
#pragma unroll
#endif
  for (uint k = 0; k < STEPS; k++) {
    INDEX rest = first + k * GROUP;
    bool inside = rest < count;
    OFFSET place = 0, slant = 0;
#pragma unroll
    for (int d = 0; d < WALK_RANK; d++) {
      INDEX outer = d + 1 < WALK_RANK ? rest / (INDEX)walk[d] : 0;
      OFFSET at = (OFFSET)(rest - outer * (INDEX)walk[d]) - (OFFSET)walk[3 * WALK_RANK + d];
      OFFSET length = (OFFSET)walk[WALK_RANK + d];
      if (EDGE < LOWER && (INDEX)at >= (INDEX)length) {
        if (EDGE == CONSTANT) inside = false;
        at = EDGE == CONSTANT ? 0 : bring_inside(at, length);
      }
      slant += d == 0 ? at : d == 1 ? -at : 0;
      place += at * (OFFSET)walk[2 * WALK_RANK + d];
      rest = outer;
    }
    if (EDGE >= LOWER) inside &= EDGE == LOWER ? slant <= diagonal : slant >= diagonal;
    A value = given.value;
    if (inside) value = a[a_start + place];
#if GROUP == 1
    if (first + k >= count) return;
    result[first + k] = value;
  }
#else
    held[k] = value;
  }
#pragma unroll
  for (uint k = 0; k < STEPS; k++)
    if (first + k * GROUP < count) result[first + k * GROUP] = held[k];
#endif
}
