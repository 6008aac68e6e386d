// Counts the elements of `a` between `bins` + 1 edges. Each bin has its lower edge, and the last
// its upper one too. With EVEN the edges are evenly spaced. A group counts in local memory if that
// has ROOM for the bins.

// Adds to a count of 64 bits with the atomics of 32, which every device has.
void add_wide(global ulong *count, uint more) {
  volatile global uint *halves = (volatile global uint *)count;
  if (atomic_add(halves, more) > UINT_MAX - more) atomic_inc(halves + 1);
}

uint find_bin(C x, global const C *edges, uint bins, C low, C scale) {
  uint first = 0, end = bins;
#if EVEN
  // Rounding may put the guess beside the right bin, so the edges decide.
  C place = (x - low) * scale;
  uint guess = place < (C)bins ? min((uint)place, bins - 1) : bins - 1;
  if (x < edges[guess])
    end = guess;
  else if (guess + 1 < bins && x >= edges[guess + 1])
    first = guess + 1;
  else
    return guess;
#endif
  while (end - first > 1) {
    uint middle = first + (end - first) / 2;
    if (x >= edges[middle])
      first = middle;
    else
      end = middle;
  }
  return first;
}

KERNEL histogram(global ulong *counts, ulong counts_start, global const A *restrict a,
                 ulong a_start, global const C *restrict edges, ulong edges_start, ulong count,
                 ulong rounds, ulong bin_count WALK_PARAMETERS) {
  uint bins = (uint)bin_count, item = get_local_id(0);
  edges += edges_start;
  C low = edges[0], high = edges[bins], scale = (C)bins / (high - low);
#if ROOM
  local uint tallies[ROOM];
  for (uint k = item; k < bins; k += GROUP) tallies[k] = 0;
  SYNC();
#if GROUP == 1
#define SEND(bin, more) tallies[bin] += more
#else
#define SEND(bin, more) atomic_add(tallies + (bin), more)
#endif
#else
#define SEND(bin, more) add_wide(counts + (bin), more)
#endif
  // An item sends a run of one bin as one number, so a bin that most elements hit is no queue.
  uint last = 0, run = 0;
  ulong i = get_group_id(0) * rounds * (STEPS * GROUP) + item;
#pragma unroll 1
  for (uint round = 0; round < (uint)rounds && i < count; round++, i += STEPS * GROUP) {
    A held[STEPS];
#pragma unroll
    for (int k = 0; k < STEPS; k++) held[k] = a[a_start + PLACE(min(i + k * GROUP, count - 1))];
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
      C x = A_TAKEN(held[k]);
      if (i + k * GROUP >= count || !(x >= low && x <= high)) continue;
      uint bin = find_bin(x, edges, bins, low, scale);
      if (bin == last) {
        run++;
      } else if (run > 2) { // a stray does not end a long run
        SEND(bin, 1);
      } else {
        if (run) SEND(last, run);
        last = bin, run = 1;
      }
    }
  }
  if (run) SEND(last, run);
#if ROOM
  SYNC();
  for (uint k = item; k < bins; k += GROUP)
    if (tallies[k]) add_wide(counts + k, tallies[k]);
#endif
}
