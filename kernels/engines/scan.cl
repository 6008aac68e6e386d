// The scan engine: running results of `combine` along each line. A long line is cut into parts.
// With TOTALS a kernel combines each part to one value. Without, it starts each part from those
// before it, which are `summed` already if they are many; with CHAINED it learns of them as
// chain.cl says. The walks' operands are the input and the result.

#if CHAINED
#define BEFORE volatile global ulong *
#else
#define BEFORE global const C *restrict
#endif

#define PARAMETERS                                                                                 \
  global R *restrict result, ulong result_start, global const A *restrict a, ulong a_start,        \
      BEFORE before, ulong before_start, ulong lines, ulong length, ulong parts, ulong chunk,      \
      ulong summed

#define FIND(i)                                                                                    \
  OFFSET at[2] = {0, 0};                                                                           \
  LOCATE(along, ALONG_RANK, 2, i, at)

#if WITH_COLUMNS
// An item to each part: for a CPU, and where the lines are nearer to each other than their
// elements.
KERNEL columns(PARAMETERS ACROSS_PARAMETERS ALONG_PARAMETERS) {
  const long across[] = {ACROSS_WORDS}, along[] = {ALONG_WORDS};
  INDEX item = (INDEX)get_global_id(0), part = item / (INDEX)lines,
        line = item - part * (INDEX)lines;
  if (part >= parts) return;
  OFFSET places[2] = {0, 0};
  LOCATE(across, ACROSS_RANK, 2, line, places)
  a += a_start + places[0];
  C carry = NEUTRAL, sum = NEUTRAL;
  for (INDEX k = summed && part ? part - 1 : 0; !TOTALS && k < part; k++)
    carry = combine(carry, before[k * lines + line]);
  INDEX first = part * (INDEX)chunk, end = (INDEX)min(length, first + chunk);
#pragma unroll 1
  for (; first < end; first += STEPS) {
    A held[STEPS];
    OFFSET targets[STEPS];
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
      FIND(min(first + k, end - 1))
      held[k] = a[at[0]], targets[k] = places[1] + at[1];
    }
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
      if (first + k < end) {
        sum = combine(sum, A_TAKEN(held[k]));
        if (!TOTALS) result[targets[k]] = store(combine(carry, sum));
      }
    }
  }
  if (TOTALS) result[item] = store(sum);
}

#else
// A group to each tile of neighbours. The walk goes through one line after another; with a rank of
// 0 both operands are dense. A tile is a part of one line, or with SEGMENTED is `chunk` elements of
// several whole ones.
#define TILE (GROUP * STEPS)
#if !ALONG_RANK
#undef FIND
#define FIND(i) const INDEX at[2] = {i, i};
#endif

KERNEL RESIDENT(CHAINED ? 6 : 1) rows(PARAMETERS ALONG_PARAMETERS) {
#if ALONG_RANK
  const long along[] = {ALONG_WORDS};
#endif
  local C shared[GROUP + GROUP / 16 + 1];
  uint item = get_local_id(0);
#if CHAINED
  local uint ticket;
  if (item == 0) ticket = atomic_inc((volatile global uint *)before);
  SYNC();
  INDEX group = ticket;
#else
  INDEX group = (INDEX)get_group_id(0);
#endif
#if SEGMENTED
  INDEX first = group * (INDEX)chunk;
  uint count = (uint)min(chunk, lines * length - first);
#else
  INDEX line = CHAINED ? 0 : group / (INDEX)parts, part = group - line * (INDEX)parts;
  INDEX first = line * (INDEX)length + part * TILE;
  uint count = (uint)min((INDEX)TILE, (INDEX)length - part * TILE);
#endif
  C sum = NEUTRAL, carry = NEUTRAL;
#define FETCH(k)                                                                                   \
  FIND(first + (k)*GROUP + item)                                                                   \
  C value = NEUTRAL;                                                                               \
  if ((k)*GROUP + item < count) value = A_TAKEN(a[a_start + at[0]]);
#if TOTALS
#pragma unroll
  for (int k = 0; k < STEPS; k += 4) {
    C some = NEUTRAL;
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
      FETCH(k + lane)
      some = combine(some, value);
    }
    sum = combine(sum, some);
  }
  carry = scan_group(sum, shared);
  if (item == GROUP - 1) result[group] = store(combine(carry, sum));
#else
  // Neighbours read and write memory together, while each item combines a run of its own. That
  // stays in local memory, so that few registers are needed and many groups run at once.
  local C tile[PADDED(TILE)];
#define RUN(k) tile[PADDED(item * STEPS + (k))]
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) {
    FETCH(k)
    tile[PADDED(k * GROUP + item)] = value;
  }
  SYNC();
#if SEGMENTED
  // `joined` of the run's elements are in a line that an earlier item began.
  uint size = (uint)length, within = item * STEPS % size, joined = within ? size - within : 0;
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    if (within == 0) sum = NEUTRAL;
    RUN(k) = sum = combine(sum, RUN(k));
    within = within + 1 == size ? 0 : within + 1;
  }
  uint span =
      ((within ? within : size) - 1) / STEPS; // earlier items in the line of its last element
  shared[item] = sum;
#pragma unroll 1
  for (uint reach = 1; reach <= size / STEPS; reach *= 2) {
    SYNC();
    if (reach <= span) sum = combine(shared[item - reach], sum);
    SYNC();
    shared[item] = sum;
  }
  SYNC();
  if (joined) carry = shared[item - 1];
#pragma unroll
  for (int k = 0; k < STEPS; k++)
    if (k < joined) RUN(k) = combine(carry, RUN(k));
#else
#if !CHAINED
  if (summed && part > 0) carry = before[group - 1];
  if (!summed && parts > 1) {
    for (INDEX k = item; k < part; k += GROUP) carry = combine(carry, before[group - part + k]);
    carry = combine(scan_group(carry, shared), carry);
    SYNC();
    if (item == GROUP - 1) shared[GROUP + GROUP / 16] = carry;
    SYNC();
    carry = shared[GROUP + GROUP / 16];
  }
#endif
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) sum = combine(sum, RUN(k));
  C start = scan_group(sum, shared);
#if CHAINED
  carry = chain(before, group, parts, combine(start, sum), shared);
#endif
  sum = NEUTRAL;
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) {
    sum = combine(sum, RUN(k));
    RUN(k) = combine(carry, combine(start, sum));
  }
#endif
  SYNC();
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) {
    FIND(first + k * GROUP + item)
    if (k * GROUP + item < count) result[at[1]] = store(tile[PADDED(k * GROUP + item)]);
  }
#endif
}
#endif
