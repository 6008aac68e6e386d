// Keeping the elements of `b` whose flag is not 0, in their order; or with POSITIONS, where they
// are. The flags are dense. `count_flags` counts those of each tile, and `before` has the running
// sums of that.

#define TILE (GROUP * STEPS)

KERNEL count_flags(global long *counts, ulong counts_start, global const uchar *flags,
                   ulong flags_start, ulong count) {
  local uint shared[GROUP + GROUP / 16 + 1];
  ulong first = get_group_id(0) * TILE;
  uint length = (uint)min((ulong)TILE, count - first), kept = 0;
  flags += flags_start + first;
#if GROUP == 1
  for (uint i = 0; i < length; i++) kept += flags[i] != 0;
#else
#pragma unroll
  for (uint k = 0, i = get_local_id(0); k < STEPS; k++, i += GROUP)
    kept += i < length && flags[i] != 0;
#endif
  kept += scan_group(kept, shared);
  if (get_local_id(0) == GROUP - 1) counts[get_group_id(0)] = kept;
}

KERNEL compact(global B *restrict result, ulong result_start, global const uchar *flags,
               ulong flags_start, global const B *restrict b, ulong b_start,
               global const long *before, ulong before_start, ulong count WALK_PARAMETERS) {
  local uint shared[GROUP + GROUP / 16 + 1];
  local ushort list[TILE + 1];
  ulong group = get_group_id(0), first = group * TILE, place = group ? before[group - 1] : 0;
  uint length = (uint)min((ulong)TILE, count - first), own = (uint)get_local_id(0) * STEPS;
  flags += flags_start + first;
#if GROUP == 1
  // A store that the next one overwrites is cheaper than a branch that cannot be predicted.
  for (uint i = 0, kept = 0; i < length; kept += flags[i++] != 0) list[kept] = i;
#else
  uint bits = 0;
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
  }
}
