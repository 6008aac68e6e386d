// The reduce engine: one pass, which reduces each `chunk` elements of each line to one part. The
// walk ACROSS finds a line, and ALONG an element in it. The order of additions depends on the
// layout and the device alone, so every run gives the same bits.
//
// A partial result has the FIELDS of the reduction. START is that of no elements, FIRST that of
// one, and MERGED joins two. A pass that leaves one part for each line gives `finish` of it; or
// with SPREADS it goes over the line again, and writes `spread` of each element where the second
// operand has it. Any other pass writes its partials, which a LATER pass reads.

typedef struct {
  FIELDS
} partial;

INLINE partial join(partial a, partial b) {
  partial both = MERGED(a, b);
  return both;
}

// A parameter that pointed to a struct would cost a second compilation, to learn its size.
#if LATER
#define INPUT partial
#define GIVEN C
#else
#define INPUT A
#define GIVEN A
#endif

// One line.
typedef struct {
  global const INPUT *a;
  global const B *b;
  long along[ALONG_RANK * (OPERANDS + 1)];
} source;

#if ADJACENT && !COLUMNS
#define FIND(from, position) const OFFSET at[2] = {(OFFSET)(position), (OFFSET)(position)*B_STEP};
#elif ALONG_RANK == 1
#define FIND(from, position)                                                                       \
  const OFFSET at[2] = {(OFFSET)(position) * (OFFSET)from.along[1],                                \
                        (OFFSET)(position) * (OFFSET)from.along[OPERANDS] * (OPERANDS - 1)};
#else
#define FIND(from, position)                                                                       \
  OFFSET at[2] = {0, 0};                                                                           \
  LOCATE(from.along, ALONG_RANK, OPERANDS, position, at)
#endif

INLINE partial fetch(source from, INDEX position) {
  FIND(from, position)
#if LATER
  return from.a[at[0]];
#else
  partial one = FIRST(from.a[at[0]], from.b[at[1]], position);
  return one;
#endif
}

// Float sums carry what each addition rounded away into the next, as Kahan's do.
INLINE partial accumulate(partial total, partial more, C *lost) {
#if COMPENSATED
  C added = more.field1 - *lost, sum = total.field1 + added;
  *lost = isfinite(sum) ? (sum - total.field1) - added : 0;
  total.field1 = sum;
  return total;
#else
  return join(total, more);
#endif
}

// Every `step`-th value from `i` to before `end`.
INLINE partial gather(source from, INDEX i, INDEX end, uint step) {
  const partial nothing = START;
  partial total = nothing;
  C lost = (C)0;
#if SCREENS
  const INDEX first = i;
#endif
#if LONG
#pragma unroll 1
  for (; i + (BATCH - 1) * step < end; i += BATCH * step) {
#if SCREENS
    // Most batches cannot change an extreme, which a CPU sees for many values at once.
    int matters = i == first;
#pragma unroll
    for (int k = 0; k < BATCH; k++) matters |= displaces(fetch(from, i + k).field1, total.field1);
    if (!matters) continue;
#endif
    partial batch[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) batch[k] = fetch(from, i + k * step);
#pragma unroll
    for (int k = 0; k < BATCH / 2; k++) batch[k] = join(batch[k], batch[k + BATCH / 2]);
#if BATCH == 16
#pragma unroll
    for (int k = 0; k < 4; k++) batch[k] = join(batch[k], batch[k + 4]);
#endif
    total = accumulate(total, join(join(batch[0], batch[2]), join(batch[1], batch[3])), &lost);
  }
#endif
#if GROUP == 1
  for (; i < end; i++) total = accumulate(total, fetch(from, i), &lost);
#else
  // What is left is less than a batch, and too little to need compensating.
  partial rest = nothing;
#pragma unroll 1
  for (; i < end; i += 4 * step) {
    partial held[4];
#pragma unroll
    for (int k = 0; k < 4; k++) held[k] = fetch(from, min(i + k * step, end - 1));
#pragma unroll
    for (int k = 0; k < 4; k++)
      if (i + k * step < end) rest = join(rest, held[k]);
  }
  total = LONG ? accumulate(total, rest, &lost) : rest;
#endif
  return total;
}

#define OPEN(line)                                                                                 \
  OFFSET places[2] = {0, 0};                                                                       \
  LOCATE(across, ACROSS_RANK, OPERANDS, line, places)                                              \
  source from = {a + (a_start + places[0]), b + (b_start + places[1]), {ALONG_WORDS}};

#if SPREADS
#define DELIVER(line, total, slot, width)                                                          \
  _Pragma("unroll 4") for (INDEX i = slot; i < end; i += width) {                                  \
    FIND(from, i)                                                                                  \
    result[places[1] + at[1]] = SPREAD(from.a[at[0]], total);                                      \
  }
#elif PARTS
// Neighbouring groups and items write their parts side by side.
#define DELIVER(line, total, slot, width)                                                          \
  if (slot == 0)                                                                                   \
    ((global partial *)partials)[COLUMNS ? part * lines + line : line * parts + part] = total;
#else
#define DELIVER(line, total, slot, width)                                                          \
  if (slot == 0) result[line] = FINISH(total, (long)whole, number);
#endif

// A group takes one part of 2^line_shift lines. With fewer registers a batch is not read at once.
KERNEL RESIDENT(BITS > 64 ? 2 : 4)
    reduce(global R *restrict result, ulong result_start, global C *restrict partials,
           ulong partials_start, global const GIVEN *restrict given, ulong a_start,
           global const B *restrict b, ulong b_start, ulong number, ulong lines, ulong length,
           ulong parts, ulong chunk, ulong whole,
           ulong line_shift ACROSS_PARAMETERS ALONG_PARAMETERS) {
  const long across[] = {ACROSS_WORDS};
  global const INPUT *a = (global const INPUT *)given;
  uint shift = (uint)line_shift;
#if PARTS
  INDEX group = (INDEX)get_group_id(0);
  INDEX inner = COLUMNS ? (INDEX)((lines - 1) >> shift) + 1 : (INDEX)parts, outer = group / inner;
  INDEX block = COLUMNS ? group - outer * inner : outer,
        part = COLUMNS ? outer : group - outer * inner;
  INDEX first = part * (INDEX)chunk, end = (INDEX)min(length, first + chunk);
#else
  INDEX block = (INDEX)get_group_id(0), first = 0, end = (INDEX)length;
#endif
#if GROUP > 1
  // Each line has `width` items. They are neighbours if its elements are, and otherwise the
  // neighbours take neighbouring lines.
  local partial shared[GROUP];
  uint item = get_local_id(0), width = GROUP >> shift, apart = COLUMNS ? 1u << shift : 1;
  uint slot = COLUMNS ? item >> shift : item & (width - 1);
  INDEX line = (block << shift) + (COLUMNS ? item & (apart - 1) : item >> (8 - shift));
  bool present = line < (INDEX)lines;
  OPEN(present ? line : 0)
  partial total = gather(from, first + slot, present ? end : 0, width);
  shared[item] = total;
#pragma unroll 1
  for (uint reach = width / 2; reach > 0; reach /= 2) {
    SYNC();
    if (slot < reach) shared[item] = total = join(total, shared[item + reach * apart]);
  }
#if SPREADS
  SYNC();
  total = shared[item - slot * apart];
#endif
  if (present) {
    DELIVER(line, total, slot, width)
  }
#elif COLUMNS
  // A CPU goes down neighbouring lines together, so that it reads memory in order.
  const partial nothing = START;
  partial totals[256];
  C lost[256];
  ulong line = (ulong)block << shift, last = min(lines, line + (1u << shift));
  for (uint count; line < last; line += count) {
    count = (uint)min(last - line, across[0] - line % across[0]);
    OPEN(line)
    for (uint k = 0; k < count; k++) totals[k] = nothing, lost[k] = (C)0;
    for (INDEX i = first; i < end; i++) {
      for (long k = 0; k < count; k++) {
        source own = {from.a + k * (ADJACENT ? 1 : across[ACROSS_RANK]),
                      from.b + k * (ADJACENT ? B_STEP : across[OPERANDS * ACROSS_RANK]),
                      {ALONG_WORDS}};
        totals[k] = accumulate(totals[k], fetch(own, i), &lost[k]);
      }
    }
    for (uint k = 0; k < count; k++) {
      INDEX own = line + k;
      DELIVER(own, totals[k], 0, 1)
    }
  }
#else
  for (INDEX line = block << shift; line < min(lines, (ulong)(block + 1) << shift); line++) {
    OPEN(line)
    partial total = gather(from, first, end, 1);
    DELIVER(line, total, 0, 1)
  }
#endif
}
