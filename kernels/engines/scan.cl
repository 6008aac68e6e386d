// Running sums in tiles of GROUP * STEPS. `totals` adds up each tile; the host has those summed in
// the same way; and `scan` starts each tile from the total before it.

#define TILE (GROUP * STEPS)

SCANNED fetch(global const A *a, ulong i, ulong count) {
  return i < count ? (SCANNED)(C)A_VALUE(a[i]) : 0;
}

KERNEL totals(global C *result, ulong result_start, global const A *a, ulong a_start, ulong count) {
  local SCANNED shared[GROUP + GROUP / 16 + 1];
  ulong first = get_group_id(0) * TILE + get_local_id(0);
  SCANNED sums[4] = {0, 0, 0, 0};
#pragma unroll 4
  for (int k = 0; k < STEPS; k += 4) {
#pragma unroll
    for (int lane = 0; lane < 4; lane++)
      sums[lane] += fetch(a + a_start, first + (k + lane) * GROUP, count);
  }
  SCANNED sum = (sums[0] + sums[1]) + (sums[2] + sums[3]), before = scan_group(sum, shared);
  if (get_local_id(0) == GROUP - 1) result[get_group_id(0)] = before + sum;
}

KERNEL scan(global R *restrict result, ulong result_start, global const A *restrict a,
            ulong a_start, global const C *restrict before, ulong before_start, ulong count) {
  uint item = get_local_id(0);
  ulong first = get_group_id(0) * TILE + item;
  SCANNED carry = get_group_id(0) > 0 ? before[get_group_id(0) - 1] : 0;
#if GROUP == 1
  SCANNED sum = 0;
  for (ulong i = first; i < min(count, first + STEPS); i++) {
    sum += (SCANNED)(C)A_VALUE(a[a_start + i]);
    result[i] = TO_R((C)(carry + sum));
  }
#else
  local SCANNED tile[PADDED(TILE)], shared[GROUP + GROUP / 16 + 1];
  // Neighbours read and write memory together, while each item sums a run of its own.
#pragma unroll 16
  for (int k = 0; k < STEPS; k++)
    tile[PADDED(k * GROUP + item)] = fetch(a + a_start, first + k * GROUP, count);
  SYNC();
  SCANNED run[STEPS], sum = 0;
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) run[k] = sum += tile[PADDED(item * STEPS + k)];
  SCANNED start = scan_group(sum, shared);
#pragma unroll 16
  for (int k = 0; k < STEPS; k++) tile[PADDED(item * STEPS + k)] = carry + (start + run[k]);
  SYNC();
#pragma unroll 16
  for (int k = 0; k < STEPS; k++)
    if (first + k * GROUP < count)
      result[first + k * GROUP] = TO_R((C)tile[PADDED(k * GROUP + item)]);
#endif
}

#if FILTERS
// Keeps the elements of `b` whose flag in `a` is 1. `before` has the running sums of `totals`.
KERNEL compact(global B *restrict result, ulong result_start, global const A *restrict a,
               ulong a_start, global const B *restrict b, ulong b_start,
               global const C *restrict before, ulong before_start, ulong count) {
  local SCANNED shared[GROUP + GROUP / 16 + 1];
  ulong first = get_global_id(0) * STEPS, end = min(count, first + STEPS);
  SCANNED kept = 0;
  for (ulong i = first; i < end; i++) kept += a[i];
  ulong place = scan_group(kept, shared) + (get_group_id(0) > 0 ? before[get_group_id(0) - 1] : 0);
  // For a CPU, a store that the next one overwrites is cheaper than a branch that it cannot
  // predict.
  for (ulong i = first, last = place + kept; place < last; place += a[i++])
    if (GROUP == 1 || a[i]) result[place] = b[b_start + i];
}
#endif
