// The reduce engine: one pass, which reduces each `chunk` elements of each line to one part. The
// walk ACROSS finds a line, and ALONG an element in it. The order of additions depends on the
// layout and the device alone, so every run gives the same bits.
//
// With COMBINES it adds by `combine`, from 0. Otherwise it keeps the element that `displaces` the
// others, and with POSITIONS also where that is. A second operand then has the last pass's
// positions.

typedef struct {
  C value;
#if POSITIONS
#if BITS < 64 && !defined(__GPU_TRANSLATED__)
  C gap[64 / BITS - 1]; // Mesa 22's Rusticl copies a struct wrongly if it has padding
#endif
  long position;
#endif
} partial;

#if COMBINES
partial join(partial a, partial b) {
  partial sum = {combine(a.value, b.value)};
  return sum;
}
#else
// The earlier of two equals wins.
partial join(partial a, partial b) {
  bool second = displaces(b.value, a.value);
#if POSITIONS
  if (a.value == b.value || (a.value != a.value && second)) second = b.position < a.position;
  a.position = second ? b.position : a.position;
#endif
  a.value = second ? b.value : a.value;
  return a;
}
#endif

// One line.
typedef struct {
  global const A *a;
  global const B *b;
  long along[ALONG_RANK * (OPERANDS + 1)];
} source;

INLINE partial fetch(source from, ulong position) {
#if ADJACENT
  const ulong places[2] = {position, position};
#else
  OFFSET places[2] = {0, 0};
  LOCATE(from.along, ALONG_RANK, OPERANDS, position, places)
#endif
  partial one;
  one.value = (C)A_VALUE(from.a[places[0]]);
#if PAIRS
  one.value = pair(one.value, (C)B_VALUE(from.b[places[1]]));
#elif POSITIONS
  one.position = OPERANDS == 2 ? (long)from.b[places[1]] : (long)position + 1;
#endif
  return one;
}

// Float sums carry what each addition rounded away into the next, as Kahan's do.
partial accumulate(partial total, partial more, C *lost) {
#if COMBINES && FLOAT
  C added = more.value - *lost, sum = total.value + added;
  *lost = isfinite(sum) ? (sum - total.value) - added : 0;
  total.value = sum;
  return total;
#else
  return join(total, more);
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
        values[k] = displaces(values[k + width], values[k]) ? values[k + width] : values[k];
    }
    if (displaces(values[0], extreme)) {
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
  if (!COMBINES) total = fetch(from, known);
  C lost = 0;
  ulong i = first;
#if POSITIONS && GROUP == 1
  i += (end - first) / BATCH * BATCH;
  ulong best = find_batch(from, first, i);
  for (ulong k = best; k < min(i, best + BATCH); k++) total = join(total, fetch(from, k));
#endif
  for (; i + (BATCH - 1) * step < end; i += BATCH * step) {
    partial batch[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) batch[k] = fetch(from, i + k * step);
#pragma unroll
    for (int k = 0; k < BATCH / 2; k++) batch[k] = join(batch[k], batch[k + BATCH / 2]);
#pragma unroll
    for (int k = 0; k < BATCH / 4; k++) batch[k] = join(batch[k], batch[k + BATCH / 4]);
    partial all = join(join(batch[0], batch[2]), join(batch[1], batch[3]));
    total = accumulate(total, all, &lost);
  }
  for (; i < end; i += step) total = accumulate(total, fetch(from, i), &lost);
  return total;
}

// The last pass of a search for positions has no `values`.
#define DELIVER(i, total)                                                                          \
  if (!POSITIONS || parts > 1) values[i] = TO_R(FINISH(total.value));                              \
  KEEP_POSITION(i, total)
#if FINISHES
#define FINISH(value) finish(value, (C)divisor)
#else
#define FINISH(value) (value)
#endif
#if POSITIONS
#define KEEP_POSITION(i, total) positions[i] = total.position;
#else
#define KEEP_POSITION(i, total)
#endif

#define PARAMETERS                                                                                 \
  global R *values, ulong values_start, global long *positions, ulong positions_start,             \
      global const A *a, ulong a_start, global const B *b, ulong b_start, ulong lines,             \
      ulong length, ulong parts, ulong chunk, ulong divisor ACROSS_PARAMETERS ALONG_PARAMETERS

#define OPEN_LINE(line)                                                                            \
  const long across[] = {ACROSS_WORDS};                                                            \
  OFFSET places[2] = {0, 0};                                                                       \
  LOCATE(across, ACROSS_RANK, OPERANDS, line, places)                                              \
  source from = {a + (a_start + places[0]), b + (b_start + places[1]), {ALONG_WORDS}};

#if WITH_ROWS
// A group to each part, where a line's neighbours are nearer than the lines are to each other.
KERNEL rows(PARAMETERS) {
  local partial shared[GROUP];
  uint item = get_local_id(0);
  ulong line = get_group_id(0) / parts, first = (get_group_id(0) - line * parts) * chunk;
  OPEN_LINE(line)
  shared[item] = gather(from, first + item, min(length, first + chunk), GROUP, first);
  for (uint width = GROUP / 2; width > 0; width /= 2) {
    SYNC();
    if (item < width) shared[item] = join(shared[item], shared[item + width]);
  }
  if (item == 0) {
    DELIVER(get_group_id(0), shared[0])
  }
}
#else
// An item to each part, for columns and for short rows.
KERNEL columns(PARAMETERS) {
  ulong i = get_global_id(0), part = i / lines, first = part * chunk;
  if (part >= parts) return;
  OPEN_LINE(i - part * lines)
  partial total = gather(from, first, min(length, first + chunk), 1, first);
  DELIVER(i, total)
}
#endif
