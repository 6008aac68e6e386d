// Copies lines, and on the way cuts or pads them, scales them, or makes them real or complex.
// With CHIRP it multiplies point n by exp(-pi i n^2 / length), as Bluestein's algorithm needs, and
// with no source it makes that algorithm's filter. With FLAT each element stays in its place.
KERNEL carry(LINE_PARAMETERS, ulong count) {
  C scale = (C)1 / (C)divisor;
  INDEX first = (INDEX)get_group_id(0) * (STEPS * GROUP) + (INDEX)get_local_id(0);
  Z held[STEPS];
#if GROUP > 1
#pragma unroll
#endif
  for (int s = 0; s < STEPS; s++) {
    INDEX e = min(first + s * GROUP, (INDEX)count - 1);
    if (GROUP == 1 && first + s > e) break;
#if FLAT
    held[s] = fetch(from + from_start, e, (INDEX)count, (INDEX)count, 1, SIGN);
#else
    INDEX row = inner == 1 ? e : e / (INDEX)inner, outer = row / (INDEX)kept;
    INDEX n = row - outer * (INDEX)kept;
#if LOAD == NOTHING
    n = min(n, (INDEX)kept - n);
    held[s] = (Z)((C)1, (C)0);
#else
    held[s] = fetch(from + from_start + (INDEX)((outer * (INDEX)given - row) * (INDEX)inner + e), n,
                    (INDEX)length, (INDEX)used, (INDEX)inner, SIGN);
#endif
#if CHIRP
    held[s] = n < (INDEX)length
                  ? times(held[s], turn((INDEX)((ulong)n * n % (2 * length)), 2 * (INDEX)length))
                  : (Z)((C)0, (C)0);
#endif
#endif
  }
#if GROUP > 1
#pragma unroll
#endif
  for (int s = 0; s < STEPS; s++)
    if (first + s * GROUP < (INDEX)count) to[to_start + first + s * GROUP] = STORED(held[s]);
}
