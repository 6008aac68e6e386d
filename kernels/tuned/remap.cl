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

typedef struct {
  OFFSET place, slant, inside; // in `a`; the column less the row; whether `a` has it
} spot;

// Moves a spot to the result's `index` along dimension `d`.
#define FOLLOW(spot, d, index)                                                                     \
  {                                                                                                \
    OFFSET at = (OFFSET)(index) - (OFFSET)walk[3 * WALK_RANK + d],                                 \
           length = (OFFSET)walk[WALK_RANK + d];                                                   \
    if (EDGE < LOWER && (INDEX)at >= (INDEX)length) {                                              \
      if (EDGE == CONSTANT) spot.inside = 0;                                                       \
      at = EDGE == CONSTANT ? 0 : bring_inside(at, length);                                        \
    }                                                                                              \
    spot.slant += d == 0 ? at : d == 1 ? -at : 0;                                                  \
    spot.place += at * (OFFSET)walk[2 * WALK_RANK + d];                                            \
  }

// Sets the `row` of element `i`, and its `column` along the fastest dimension.
#define FIND_ROW(i)                                                                                \
  {                                                                                                \
    INDEX rest = WALK_RANK > 1 ? (i) / (INDEX)walk[0] : 0;                                         \
    row.place = row.slant = 0, row.inside = (i) < count, column = (i)-rest * (INDEX)walk[0];       \
    _Pragma("unroll") for (int d = 1; d < WALK_RANK; d++) {                                        \
      INDEX outer = d + 1 < WALK_RANK ? rest / (INDEX)walk[d] : 0;                                 \
      FOLLOW(row, d, rest - outer * (INDEX)walk[d])                                                \
      rest = outer;                                                                                \
    }                                                                                              \
  }

#define READ(into, index)                                                                          \
  {                                                                                                \
    spot cell = {row.place, row.slant, row.inside};                                                \
    FOLLOW(cell, 0, index)                                                                         \
    if (EDGE >= LOWER)                                                                             \
      cell.inside &= EDGE == LOWER ? cell.slant <= diagonal : cell.slant >= diagonal;              \
    A value = given.value;                                                                         \
    if (cell.inside) value = a[a_start + cell.place];                                              \
    into = value;                                                                                  \
  }

KERNEL remap(global A *restrict result, ulong result_start, global const A *restrict a,
             ulong a_start, ulong number, ulong more, ulong count, long diagonal WALK_PARAMETERS) {
  const long walk[] = {WALK_WORDS};
  union {
    ulong words[2];
    A value;
  } given = {{number, more}};
  INDEX first = (INDEX)get_global_id(0) * STEPS, column = (INDEX)walk[0];
  spot row;
#if GROUP == 1
  for (INDEX i = first, end = min((INDEX)count, first + STEPS); i < end;) {
    FIND_ROW(i)
    INDEX run = min(end - i, (INDEX)walk[0] - column);
    OFFSET start = (OFFSET)column - (OFFSET)walk[3 * WALK_RANK], own = (OFFSET)walk[WALK_RANK];
    if (EDGE == WRAP && (INDEX)start >= (INDEX)own) start = bring_inside(start, own);
    if (EDGE < LOWER && row.inside && (INDEX)start < (INDEX)own) {
      // A stretch that stays inside needs no test for each element, and so moves in wide loads.
      global const A *from = a + (a_start + row.place + start * walk[2 * WALK_RANK]);
      global A *to = result + i;
      run = min(run, (INDEX)(own - start));
      for (long k = 0; k < run; k++) to[k] = from[k * walk[2 * WALK_RANK]];
    } else {
      if (EDGE < LOWER && start < 0) run = min(run, (INDEX)-start);
      for (INDEX k = 0; k < run; k++) READ(result[i + k], column + k)
    }
    i += run;
  }
#else
  // An item's elements are neighbours, so they mostly share a row, and leave in one wide store.
  union {
    A at[STEPS];
    WIDE whole;
  } made;
  if (first >= count) return;
#pragma unroll
  for (uint k = 0; k < STEPS; k++, column++) {
    if (column == (INDEX)walk[0]) FIND_ROW(first + k)
    READ(made.at[k], column)
  }
  if (first + STEPS <= count) {
    ((global WIDE *)result)[first / STEPS] = made.whole;
    return;
  }
#pragma unroll
  for (uint k = 0; k < STEPS; k++)
    if (first + k < count) result[first + k] = made.at[k];
#endif
}
