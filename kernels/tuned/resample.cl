// Resamples the middle dimension of [outer][given][inner] to `kept` elements, as Pillow does: the
// filter is stretched to the coarser of the two grids, and so also takes out what would alias.
// Places are counted in 1 / (2 given kept) of the whole length, where every centre is an integer.
// With NORMALIZED the weights of a result add up to 1, also at the edges.

C weigh(C distance) {
#if CUBIC
  return distance < 1 ? (1.5f * distance - 2.5f) * distance * distance + 1
                      : (((distance - 5) * distance + 8) * distance - 4) * -0.5f;
#else
  return 1 - distance;
#endif
}

KERNEL resample(global R *result, ulong result_start, global const A *restrict a, ulong a_start,
                ulong count, long given, long kept, long inner) {
  const OFFSET unit = 2 * (OFFSET)max(given, kept), reach = (CUBIC ? 2 : 1) * unit;
  const OFFSET step = 2 * (OFFSET)kept, width = (OFFSET)inner;
  const C share = (C)1 / (C)unit;
  for (int s = 0; s < STEPS; s++) {
    INDEX e = ((INDEX)get_group_id(0) * STEPS + s) * GROUP + (INDEX)get_local_id(0);
    if (e >= (INDEX)count) return;
    OFFSET row = e / (INDEX)width, outer = (INDEX)row / (INDEX)kept;
    OFFSET centre = (2 * (row - outer * (OFFSET)kept) + 1) * (OFFSET)given - (OFFSET)kept;
    OFFSET i = centre < reach ? 0 : (INDEX)(centre - reach) / (INDEX)step + 1;
    global const A *line = a + a_start + ((outer * (OFFSET)given - row) * width + (OFFSET)e);
    C sum = 0, total = 0;
    for (OFFSET gap = i * step - centre; gap < reach && i < (OFFSET)given; gap += step, i++) {
      C weight = weigh((C)(gap < 0 ? -gap : gap) * share);
      sum += weight * (C)A_VALUE(line[i * width]);
      total += weight;
    }
    if (NORMALIZED) sum /= total;
#ifdef ROUNDED
    result[result_start + e] = JOIN(JOIN(convert_, R), _sat)(floor(sum + (C)0.5f));
#else
    result[result_start + e] = TO_R(sum);
#endif
  }
}
