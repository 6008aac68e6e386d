// Any layout but a transposed one.
#define FROM_PLACE(n) input##n[places[n] + lane * STEP_##n]
#define POSITION (places[OPERANDS - 1] + lane * STEP_POSITION)

ELEMENTWISE {
  result += result_start;
  INPUTS(SHIFT)
  ulong stretch = (uint)steps * (GROUP * LANES), first = get_group_id(0) * stretch;
  const long walk[] = {WALK_WORDS};
#if GROUP == 1
  for (ulong i = first, end = min(count, first + stretch); i < end;) {
    OFFSET places[OPERANDS] = {0}, run = min(end - i, (ulong)walk[0] - i % (ulong)walk[0]);
    LOCATE(walk, WALK_RANK, OPERANDS, i, places)
    for (OFFSET lane = 0; lane < run; lane++)
      result[places[0] + lane * STEP_0] = CALL(FROM_PLACE, POSITION);
    i += run;
  }

#elif ALIGNED_0 && LANES > 1
// The result, and each input whose ALIGNED_n is set, has every item's lanes in one wide load.
#define LOAD(n, type)                                                                              \
  PACK(type) pack##n;                                                                              \
  if (ALIGNED_##n)                                                                                 \
    pack##n.whole = ((global const JOIN(type, LANES) *)input##n)[places[n] / LANES];               \
  else                                                                                             \
    _Pragma("unroll") for (int lane = 0; lane < LANES; lane++) pack##n.at[lane] = FROM_PLACE(n);
  ulong i = first + (uint)get_local_id(0) * LANES;
  if (i >= count) return;
  OFFSET places[OPERANDS] = {0};
  LOCATE(walk, WALK_RANK, OPERANDS, i, places)
  INPUTS(LOAD)
  PACK(R) made;
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) made.at[lane] = CALL(FROM_PACK, POSITION);
  ((global JOIN(R, LANES) *)result)[places[0] / LANES] = made.whole;

#else
// An item's lanes are a group apart. It reads them all first, so that they arrive together.
#define DECLARE(n, type) type held##n[LANES];
#define LOAD(n, type) held##n[lane] = input##n[places[n]];
#define FROM_LANE(n) held##n[lane]
  INDEX i = (INDEX)first + (uint)get_local_id(0);
  OFFSET targets[LANES], positions[LANES];
  INPUTS(DECLARE)
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    if (i + lane * GROUP < (INDEX)count) {
      OFFSET places[OPERANDS] = {0};
      LOCATE(walk, WALK_RANK, OPERANDS, i + lane * GROUP, places)
      INPUTS(LOAD)
      targets[lane] = places[0];
      positions[lane] = places[OPERANDS - 1];
    }
  }
#pragma unroll
  for (int lane = 0; lane < LANES; lane++)
    if (i + lane * GROUP < (INDEX)count) result[targets[lane]] = CALL(FROM_LANE, positions[lane]);
#endif
}
