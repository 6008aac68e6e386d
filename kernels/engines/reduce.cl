// Reduces the middle of [outer][length][inner] to [outer][parts][inner], `chunk` values to a part.
// The host repeats that until one part is left. The order of additions depends on the shape and the
// device alone, so every run gives the same bits.
//
// SUMS is set for sum, mean and dot; else BEATS is < or >, and with POSITIONS the result is where.

typedef struct {
  C value;
#if POSITIONS
#if BITS < 64 && !defined(__GPU_TRANSLATED__)
  C gap[64 / BITS - 1]; // Mesa 22's Rusticl copies a struct wrongly if it has padding
#endif
  long position;
#endif
} partial;

#if SUMS
partial combine(partial a, partial b) {
  partial sum = {ADD(a.value, b.value)};
  return sum;
}
#else
// NaN beats every number.
#define DISPLACES(b, a) ((b)BEATS(a) || (b) != (b))

// The earlier of two equals wins.
partial combine(partial a, partial b) {
  bool second = DISPLACES(b.value, a.value);
#if POSITIONS
  if (a.value == b.value || (a.value != a.value && second)) second = b.position < a.position;
  a.position = second ? b.position : a.position;
#endif
  a.value = second ? b.value : a.value;
  return a;
}
#endif

typedef struct {
  global const void *a;
  global const B *b;
  ulong a_start, b_start, stride;
  bool later; // `a` holds partial results
} source;

partial fetch(source from, ulong position) {
  ulong i = position * from.stride;
  if (from.later) return ((global const partial *)from.a)[from.a_start + i];
  partial one;
  one.value = (C)A_VALUE(((global const A *)from.a)[from.a_start + i]);
#if PRODUCTS
  one.value = MULTIPLY(one.value, (C)B_VALUE(from.b[from.b_start + i]));
#endif
#if POSITIONS
  one.position = position + 1;
#endif
  return one;
}

// Float sums carry what each addition rounded away into the next, as Kahan's do.
partial accumulate(partial total, partial more, C *lost) {
#if SUMS && FLOAT
  C added = more.value - *lost, sum = total.value + added;
  *lost = isfinite(sum) ? (sum - total.value) - added : 0;
  total.value = sum;
  return total;
#else
  return combine(total, more);
#endif
}

#define BATCH 16

#if POSITIONS && GROUP == 1
// Where the first batch with the extreme starts. Without positions, a CPU compares many at once.
INLINE ulong find_batch(source from, ulong first, ulong end) {
  ulong best = first;
  C extreme = fetch(from, first).value;
  for (ulong i = first; i < end && extreme == extreme; i += BATCH) {
    C values[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) values[k] = fetch(from, i + k).value;
#pragma unroll
    for (int width = BATCH / 2; width > 0; width /= 2) {
#pragma unroll
      for (int k = 0; k < width; k++)
        values[k] = DISPLACES(values[k + width], values[k]) ? values[k + width] : values[k];
    }
    if (DISPLACES(values[0], extreme)) {
      extreme = values[0];
      best = i;
    }
  }
  return best;
}
#endif

// Every `step`-th value from `first` to before `end`. For an extreme, `known` is any position.
INLINE partial gather(source from, ulong first, ulong end, uint step, ulong known) {
  partial total = {0};
  if (!SUMS) total = fetch(from, known);
  C lost = 0;
  ulong i = first;
#if POSITIONS && GROUP == 1
  i += (end - first) / BATCH * BATCH;
  ulong best = find_batch(from, first, i);
  for (ulong k = best; k < min(i, best + BATCH); k++) total = combine(total, fetch(from, k));
#endif
  for (; i + (BATCH - 1) * step < end; i += BATCH * step) {
    partial batch[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) batch[k] = fetch(from, i + k * step);
#pragma unroll
    for (int k = 0; k < BATCH / 2; k++) batch[k] = combine(batch[k], batch[k + BATCH / 2]);
#pragma unroll
    for (int k = 0; k < BATCH / 4; k++) batch[k] = combine(batch[k], batch[k + BATCH / 4]);
    partial all = combine(combine(batch[0], batch[2]), combine(batch[1], batch[3]));
    total = accumulate(total, all, &lost);
  }
  for (; i < end; i += step) total = accumulate(total, fetch(from, i), &lost);
  return total;
}

void deliver(global void *result, ulong i, partial total, ulong parts, ulong divisor) {
  if (parts > 1) {
    ((global partial *)result)[i] = total;
    return;
  }
#if POSITIONS
  ((global R *)result)[i] = total.position;
#else
  ((global R *)result)[i] = TO_R(AVERAGES ? divide(total.value, (C)divisor) : total.value);
#endif
}

#define OPERANDS                                                                                   \
  global void *result, ulong result_start, global const void *a, ulong a_start, global const B *b, \
      ulong b_start, ulong outer, ulong length, ulong inner, ulong parts, ulong chunk,             \
      ulong divisor

// A group to each part, where `inner` is 1.
#define ROWS(name, later)                                                                          \
  KERNEL name(OPERANDS) {                                                                          \
    local partial shared[GROUP];                                                                   \
    uint item = get_local_id(0);                                                                   \
    ulong row = get_group_id(0) / parts, first = (get_group_id(0) - row * parts) * chunk;          \
    source from = {a, b, a_start + row * length, b_start + row * length, 1, later};                \
    shared[item] = gather(from, first + item, min(length, first + chunk), GROUP, first);           \
    for (uint width = GROUP / 2; width > 0; width /= 2) {                                          \
      SYNC();                                                                                      \
      if (item < width) shared[item] = combine(shared[item], shared[item + width]);                \
    }                                                                                              \
    if (item == 0) deliver(result, get_group_id(0), shared[0], parts, divisor);                    \
  }

// An item to each part.
#define COLUMNS(name, later)                                                                       \
  KERNEL name(OPERANDS) {                                                                          \
    ulong i = get_global_id(0);                                                                    \
    if (i >= outer * parts * inner) return;                                                        \
    ulong start = i / inner / parts * length * inner + i % inner;                                  \
    ulong first = i / inner % parts * chunk;                                                       \
    source from = {a, b, a_start + start, b_start + start, inner, later};                          \
    deliver(result, i, gather(from, first, min(length, first + chunk), 1, first), parts, divisor); \
  }

ROWS(rows, false)
ROWS(later_rows, true)
COLUMNS(columns, false)
COLUMNS(later_columns, true)
