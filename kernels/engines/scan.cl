// The scan engine: running sums by `combine`, from 0, in tiles of GROUP * STEPS. `totals` adds up
// each tile; those are summed in the same way; and `scan` starts each tile from the total before
// it.

#define TILE (GROUP * STEPS)
#define FETCH(i) ((i) < count ? (C)A_VALUE(a[a_start + PLACE(i)]) : 0)

#define OPERANDS(result_type)                                                                      \
  global result_type *restrict result, ulong result_start, global const A *restrict a,             \
      ulong a_start, global const C *restrict before, ulong before_start,                          \
      global const B *restrict b, ulong b_start, ulong count WALK_PARAMETERS

#if WITH_TOTALS
KERNEL totals(OPERANDS(C)) {
  local C shared[GROUP + GROUP / 16 + 1];
  ulong first = get_group_id(0) * TILE + get_local_id(0);
  C sums[4] = {0, 0, 0, 0};
#pragma unroll 4
  for (int k = 0; k < STEPS; k += 4) {
#pragma unroll
    for (int lane = 0; lane < 4; lane++)
      sums[lane] = combine(sums[lane], FETCH(first + (k + lane) * GROUP));
  }
  C sum = combine(combine(sums[0], sums[1]), combine(sums[2], sums[3]));
  C earlier = scan_group(sum, shared);
  if (get_local_id(0) == GROUP - 1) result[get_group_id(0)] = combine(earlier, sum);
}

#elif WITH_SCAN
KERNEL scan(OPERANDS(R)) {
  uint item = get_local_id(0);
  ulong first = get_group_id(0) * TILE + item;
  C carry = get_group_id(0) > 0 ? before[get_group_id(0) - 1] : 0, sum = 0;
#if GROUP == 1
  for (ulong i = first; i < min(count, first + STEPS); i++) {
    sum = combine(sum, FETCH(i));
    result[i] = TO_R(combine(carry, sum));
  }
#else
  local C tile[PADDED(TILE)], shared[GROUP + GROUP / 16 + 1];
  // Neighbours read and write memory together, while each item sums a run of its own.
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) tile[PADDED(k * GROUP + item)] = FETCH(first + k * GROUP);
  SYNC();
  C run[STEPS];
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) run[k] = sum = combine(sum, tile[PADDED(item * STEPS + k)]);
  C start = scan_group(sum, shared);
#pragma unroll 16
  for (int k = 0; k < STEPS; k++)
    tile[PADDED(item * STEPS + k)] = combine(carry, combine(start, run[k]));
  SYNC();
#pragma unroll 16
  for (int k = 0; k < STEPS; k++)
    if (first + k * GROUP < count) result[first + k * GROUP] = TO_R(tile[PADDED(k * GROUP + item)]);
#endif
}

#else
// Keeps the elements of `b` whose flag in `a` is 1. Both are dense.
KERNEL compact(OPERANDS(B)) {
  local C shared[GROUP + GROUP / 16 + 1];
  ulong first = get_global_id(0) * STEPS, end = min(count, first + STEPS);
  C kept = 0;
  for (ulong i = first; i < end; i++) kept += a[i];
  ulong place = scan_group(kept, shared) + (get_group_id(0) > 0 ? before[get_group_id(0) - 1] : 0);
  // For a CPU, a store that the next one overwrites is cheaper than a branch that it cannot
  // predict.
  for (ulong i = first, last = place + kept; place < last; place += a[i++])
    if (GROUP == 1 || a[i]) result[place] = b[b_start + i];
}
#endif
