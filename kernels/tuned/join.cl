// Copies up to four buffers into their places in a result. Each has SIZE words: the first of its
// groups, its count, its place, and a walk whose operands are the result and itself.

#define SIZE (3 + 3 * RANK)
#define SOURCE(n) global const A *restrict a##n, ulong a##n##_start

KERNEL join(global A *restrict result, ulong result_start, SOURCE(1), SOURCE(2), SOURCE(3),
            SOURCE(4) ALL_PARAMETERS) {
  const long all[] = {ALL_WORDS};
  long group = get_group_id(0), own[SIZE];
  int n = (group >= all[SIZE]) + (group >= all[2 * SIZE]) + (group >= all[3 * SIZE]);
#pragma unroll
  for (int k = 0; k < SIZE; k++)
    own[k] = n < 2 ? (n == 0 ? all[k] : all[SIZE + k])
                   : (n == 2 ? all[2 * SIZE + k] : all[3 * SIZE + k]);
  global const A *a =
      n < 2 ? (n == 0 ? a1 + a1_start : a2 + a2_start) : (n == 2 ? a3 + a3_start : a4 + a4_start);
  result += own[2];
  INDEX first = (INDEX)((group - own[0]) * (STEPS * GROUP) + get_local_id(0)),
        count = (INDEX)own[1];
#if GROUP == 1
  for (INDEX i = first, end = min(count, first + STEPS); i < end;) {
    OFFSET places[2] = {0, 0}, run = min(end - i, (INDEX)own[3] - i % (INDEX)own[3]);
    LOCATE((own + 3), RANK, 2, i, places)
    for (OFFSET k = 0; k < run; k++)
      result[places[0] + k * own[3 + RANK]] = a[places[1] + k * own[3 + 2 * RANK]];
    i += run;
  }
#else
  A held[STEPS];
  OFFSET targets[STEPS];
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    OFFSET places[2] = {0, 0};
    LOCATE((own + 3), RANK, 2, min(first + k * GROUP, count - 1), places)
    held[k] = a[places[1]], targets[k] = places[0];
  }
#pragma unroll
  for (int k = 0; k < STEPS; k++)
    if (first + k * GROUP < count) result[targets[k]] = held[k];
#endif
}
