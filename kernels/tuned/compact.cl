// Keeping the flagged elements of `b`, in their order; or with POSITIONS, where they are. `a` is
// dense, and flags an element by not being 0. With RUNS it is sorted, and flags the first of each
// run of equals, whose `lengths` are kept too. `count_flags` counts the flags of each tile, and
// `before` has the running sums of that.

#define TILE (GROUP * STEPS)

// Of the element at `i` in the tile that starts at `first`, to which `a` points.
#if RUNS
#define DIFFER(i, j) differs(A_TAKEN(a[i]), A_TAKEN(a[j]))
#define FLAGGED(i) (first + (i) == 0 || DIFFER((long)(i)-1, i))
#else
#define FLAGGED(i) (a[i] != 0)
#endif

KERNEL count_flags(global long *counts, ulong counts_start, global const A *a, ulong a_start,
                   ulong count) {
  local uint shared[GROUP + GROUP / 16 + 1];
  ulong first = get_group_id(0) * TILE;
  uint length = (uint)min((ulong)TILE, count - first), kept = 0;
  a += a_start + first;
#if GROUP == 1
  for (uint i = 0; i < length; i++) kept += FLAGGED(i);
#else
#pragma unroll
  for (uint k = 0, i = get_local_id(0); k < STEPS; k++, i += GROUP)
    kept += i < length && FLAGGED(i);
#endif
  kept += scan_group(kept, shared);
  if (get_local_id(0) == GROUP - 1) counts[get_group_id(0)] = kept;
}

#if RUNS
// The length of the run that starts at `a`, where `most` elements are left. The steps double and
// then halve, so a short run costs few reads.
ulong measure_run(global const A *a, ulong most) {
  ulong last = 0, step = 1;
  for (; last + step < most && !DIFFER(0, last + step); step *= 2) last += step;
  for (step /= 2; step > 0; step /= 2)
    if (last + step < most && !DIFFER(0, last + step)) last += step;
  return last + 1;
}
#endif

KERNEL compact(global B *restrict result, ulong result_start, global long *restrict lengths,
               ulong lengths_start, global const A *a, ulong a_start, global const B *restrict b,
               ulong b_start, global const long *before, ulong before_start,
               ulong count WALK_PARAMETERS) {
  local uint shared[GROUP + GROUP / 16 + 1];
  local ushort list[TILE + 1];
  ulong group = get_group_id(0), first = group * TILE, place = group ? before[group - 1] : 0;
  uint length = (uint)min((ulong)TILE, count - first), own = (uint)get_local_id(0) * STEPS;
  a += a_start + first;
#if GROUP == 1
  // A store that the next one overwrites is cheaper than a branch that cannot be predicted.
  for (uint i = 0, kept = 0; i < length; kept += FLAGGED(i), i++) list[kept] = i;
#else
  uint bits = 0;
#if RUNS
  // Wide elements arrive faster where neighbouring items read neighbouring ones.
  local uchar flags[TILE];
#pragma unroll
  for (uint k = 0, i = get_local_id(0); k < STEPS; k++, i += GROUP)
    flags[i] = i < length && FLAGGED(i);
  SYNC();
#else
  global const A *flags = a;
#endif
#pragma unroll
  for (uint k = 0; k < STEPS; k++) bits |= (uint)(own + k < length && flags[own + k] != 0) << k;
  uint kept = scan_group(popcount(bits), shared);
#pragma unroll
  for (uint k = 0; k < STEPS; k++)
    if (bits >> k & 1) list[kept++] = own + k;
  SYNC();
#endif
  uint total = (uint)(before[group] - place);
#pragma unroll 4
  for (uint k = get_local_id(0); k < total; k += GROUP) {
#if POSITIONS
    result[place + k] = first + list[k] + 1;
#else
    result[place + k] = b[b_start + PLACE(first + list[k])];
#endif
#if RUNS
    lengths[place + k] =
        k + 1 < total ? list[k + 1] - list[k] : measure_run(a + list[k], count - first - list[k]);
#endif
  }
}
