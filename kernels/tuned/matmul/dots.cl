// Each element of the result is a dot product of its own. That suits products that are small, or
// that use each element of an operand only a few times. The walk is over the result, with the
// strides of `a`, `b` and the result. With ADDS_PARTS there is no `b`, and the terms of `a` are
// added.

#if ADDS_PARTS
#define ADD_TERMS(sum, p, q) (sum) += TERM(p)
#define FROM_B(i) ((A)0)
#else
#define ADD_TERMS(sum, p, q) ADD_PRODUCT(sum, TERM(p), TERM(q))
#define FROM_B(i) b[i]
#endif

#define FIND_OUTPUT(output)                                                                        \
  const long walk[] = {OUTER_WORDS};                                                               \
  OFFSET places[3] = {0, 0, 0};                                                                    \
  LOCATE(walk, OUTER_RANK, 3, output, places)

#if GROUP == 1
#define RUN 16

// A group makes 2^`bits` elements.
KERNEL dots(OPERANDS, ulong bits, ulong adjacent, ulong packs) {
  ulong part = get_group_id(0) / packs, first = get_group_id(0) % packs << bits;
  long count = min(span, k - part * span);
  for (ulong output = first; output < min(outputs, first + (1UL << bits)); output++) {
    FIND_OUTPUT(output);
    long p = a_start + places[0] + part * span * a_step;
    long q = b_start + places[1] + part * span * b_step, i = 0;
    C sum = 0;
    if (count >= RUN && a_step == 1 && b_step == 1) {
      C sums[RUN] = {0};
      for (; i + RUN <= count; i += RUN)
#pragma unroll
        for (int u = 0; u < RUN; u++) ADD_TERMS(sums[u], a[p + i + u], FROM_B(q + i + u));
      for (int u = 0; u < RUN; u++) sum += sums[u];
    }
    for (; i < count; i++) ADD_TERMS(sum, a[p + i * a_step], FROM_B(q + i * b_step));
    STORE(part, places[2], sum);
  }
}
#else
// Reads `run` pairs before it uses any, so that the reads overlap.
#define ADD_RUN(run, is_live)                                                                      \
  do {                                                                                             \
    A ps[run], qs[run];                                                                            \
    _Pragma("unroll") for (int u = 0; u < run; u++) {                                              \
      ps[u] = is_live ? a[p] : (A)0, qs[u] = is_live ? FROM_B(q) : (A)0;                           \
      p += a_step, q += b_step;                                                                    \
    }                                                                                              \
    _Pragma("unroll") for (int u = 0; u < run; u++) ADD_TERMS(sum, ps[u], qs[u]);                  \
  } while (0)

// A group makes 2^`bits` elements, and the items that share one are its lanes. Either those are
// `adjacent`, or the elements are.
KERNEL dots(OPERANDS, ulong bits, ulong adjacent, ulong packs) {
  local C sums[GROUP];
  uint item = get_local_id(0), group = get_group_id(0), width = 1u << bits;
  uint lanes = GROUP >> bits, lane_bits = popcount(lanes - 1);
  uint lane = adjacent ? item & (lanes - 1) : item >> bits;
  uint part = span < k ? group / (uint)packs : 0;
  ulong output = ((ulong)(group - part * (uint)packs) << bits) +
                 (adjacent ? item >> lane_bits : item & (width - 1));
  FIND_OUTPUT(output);
  long first = part * span + lane;
  long p = a_start + places[0] + first * a_step, q = b_start + places[1] + first * b_step;
  int count = output < outputs ? (min(span, k - part * span) + lanes - 1 - lane) >> lane_bits : 0;
  a_step *= lanes, b_step *= lanes;
  C sum = 0;
#pragma unroll 1
  for (; count >= 8; count -= 8) ADD_RUN(8, true);
#pragma unroll 1
  for (; count > 0; count -= 4) ADD_RUN(4, u < count);

  if (lanes > 1) sums[item] = sum;
  for (uint apart = lanes / 2; apart > 0; apart /= 2) {
    SYNC();
    if (lane < apart) sums[item] = sum += sums[item + (adjacent ? apart : apart << bits)];
  }
  if (lane == 0 && output < outputs) STORE((ulong)part, places[2], sum);
}
#endif
