// A fused program without reductions. LOADED(X) and STORED(X) are X(n, type in memory) for its
// operands, CONSTANTS defines the values that all elements share, and COMPUTE(AT, PUT) takes the
// elements AT(n) to the places PUT(n). All its loads come before its stores, which may be to the
// same elements.
//
// Several dense programs that are alike can share a launch. CHOOSE then finds the one that this
// group works on: its operands, its numbers, its count and its first group.

#define ONCE(n) operand##n[0]
#define STRIDE(n) ((OFFSET)walk[(n)*WALK_RANK])

KERNEL fused(PARAMETERS WALK_PARAMETERS) {
  ulong first_group, count, starts;
  CHOOSE
  CONSTANTS
  ulong first = (get_group_id(0) - first_group) * STRETCH, end = min(count, first + STRETCH);

#if WALK_RANK == 0
#if LANES > 1
#define LOAD(n, type)                                                                              \
  PACK(type) old##n;                                                                               \
  old##n.whole = ((global const JOIN(type, LANES) *)operand##n)[pack];
#define DECLARE(n, type) PACK(type) new##n;
#define STORE(n, type) ((global JOIN(type, LANES) *)operand##n)[pack] = new##n.whole;
#define OLD(n) old##n.at[lane]
#define NEW(n) new##n.at[lane]
  if (starts % LANES == 0 && first + STRETCH <= count) {
    ulong pack = first / LANES + get_local_id(0);
    LOADED(LOAD)
    STORED(DECLARE)
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      COMPUTE(OLD, NEW)
    }
    STORED(STORE)
    return;
  }
#pragma unroll 1
#endif
#define DENSE(n) operand##n[i]
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    COMPUTE(DENSE, DENSE)
  }

#elif GROUP == 1
#define IN_RUN(n) operand##n[places[n - 1] + lane * STEP_##n]
  const long walk[] = {WALK_WORDS};
  for (ulong i = first; i < end;) {
    OFFSET places[OPERANDS] = {0}, run = min(end - i, (ulong)walk[0] - i % (ulong)walk[0]);
    LOCATE(walk, WALK_RANK, OPERANDS, i, places)
    for (OFFSET lane = 0; lane < run; lane++) {
      COMPUTE(IN_RUN, IN_RUN)
    }
    i += run;
  }

#else
// An item's lanes are a group apart. It reads them all first, so that they arrive together.
#define DECLARE(n, type) type held##n[LANES];
#define LOAD(n, type) held##n[lane] = PLACED(n);
#define PLACED(n) operand##n[places[lane][n - 1]]
#define HELD(n) held##n[lane]
  const long walk[] = {WALK_WORDS};
  INDEX i = (INDEX)first + (uint)get_local_id(0);
  OFFSET places[LANES][OPERANDS] = {{0}};
  LOADED(DECLARE)
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    if (i + lane * GROUP < (INDEX)end) {
      LOCATE(walk, WALK_RANK, OPERANDS, i + lane * GROUP, places[lane])
      LOADED(LOAD)
    }
  }
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    if (i + lane * GROUP < (INDEX)end) {
      COMPUTE(HELD, PLACED)
    }
  }
#endif
}
