// Finding the first few keys of a row's order without sorting the row. It is cut into chunks of
// `width` keys. The first k keys lie in the k chunks whose own first keys come first.
// `width` is a power of 2. STEPS is 1 on a GPU; a CPU's item makes that many results.

#if WITH_FIND_FIRSTS
// Writes the first key of each of a row's `keep` chunks. `lanes` items share a chunk.
KERNEL find_firsts(ROWS, ulong width, ulong lanes) {
  local KEY bests[GROUP];
  uint item = get_local_id(0), lane = item & (lanes - 1);
  ulong start = (get_group_id(0) * (GROUP / (uint)lanes) + item / (uint)lanes) * STEPS;
  for (ulong index = start; index < start + STEPS; index++) {
    ulong divisor = READS_ACROSS ? rows : keep, major = index / divisor,
          minor = index - major * divisor;
    ulong row = READS_ACROSS ? minor : major, chunk = READS_ACROSS ? major : minor;
    bool is_live = index < rows * keep;
    FIND_ROW(row);
    KEY best = LAST_KEY, order = ORDERED(best);
    uint count = is_live ? min(width, length - chunk * width) : 0;
    from += (long)(chunk * width) * from_step;
#pragma unroll 8
    for (uint i = lane; i < count; i += (uint)lanes) {
      KEY key = keys[from + i * from_step], other = ORDERED(key);
      best = other < order ? key : best, order = min(order, other);
    }
#if GROUP > 1
    bests[item] = best;
    for (uint apart = lanes / 2; apart > 0; apart /= 2) {
      SYNC();
      if (lane < apart && ORDERED(bests[item + apart]) < ORDERED(best))
        bests[item] = best = bests[item + apart];
    }
#endif
    if (is_live && lane == 0) values[row * keep + chunk] = best;
  }
}

#elif WITH_GATHER_CHUNKS
// Joins the chosen chunks, whose numbers ascend, into rows of `keep` keys with their positions.
// What lies past a row's end stays behind all its keys in a stable sort.
KERNEL gather_chunks(ROWS, ulong width, global const long *chosen, ulong chosen_start) {
  ulong start = get_global_id(0) * STEPS;
  for (ulong index = start; index < min(start + STEPS, rows * keep); index++) {
    FIND_ROW(index / keep);
    ulong i = (chosen[index >> popcount(width - 1)] - 1) * width + (index & (width - 1));
    values[index] = i < length ? keys[from + (long)i * from_step] : LAST_KEY;
    positions[index] = i + 1;
  }
}
#endif
