// The element-wise engine: one function on each element. INPUTS(X) is X(n, type in memory) for each
// buffer, from 1, and CALL(AT, position) applies the function to the elements AT(n). The result may
// be the very elements of an input, so nothing is `restrict`.

#define PARAMETER(n, type) global const type *input##n, ulong start##n,
#define SHIFT(n, type) input##n += start##n;
#define FROM_PACK(n) pack##n.at[lane]

#if GROUP == 1
#define STEPS_PARAMETER , ulong steps
#else
#define STEPS_PARAMETER
#define steps 1
#endif

KERNEL KERNEL_NAME(global R *result, ulong result_start,
                   INPUTS(PARAMETER)
                       NUMBERS ulong count STEPS_PARAMETER WALK_PARAMETERS FUNCTION_PARAMETERS) {
  ulong stretch = (uint)steps * (GROUP * LANES), first = get_group_id(0) * stretch;
  result += result_start;
  INPUTS(SHIFT)

#if WALK_RANK == 0
// All are dense. A group whose stretch is whole and aligned moves it in wide loads.
#define START(n, type) | start##n
#define LOAD(n, type)                                                                              \
  PACK(type) pack##n;                                                                              \
  pack##n.whole = ((global const JOIN(type, LANES) *)input##n)[i / LANES];
#define FROM_PLACE(n) input##n[i]
  if ((result_start INPUTS(START)) % LANES == 0 && first + stretch <= count) {
    for (uint step = 0; step < (uint)steps; step++) {
      ulong i = first + (step * GROUP + (uint)get_local_id(0)) * LANES;
      INPUTS(LOAD)
      PACK(R) made;
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) made.at[lane] = CALL(FROM_PACK, i + lane);
      // NVRTC splits this store into its lanes if the cast is of `result + i`.
      ((global JOIN(R, LANES) *)result)[i / LANES] = made.whole;
    }
    return;
  }
  ulong end = min(count, first + stretch);
#pragma unroll 1
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) result[i] = CALL(FROM_PLACE, i);

#else
// The walk's operands are the result, the inputs, and for a script's function the positions. STEP_n
// is an operand's stride along the fastest dimension: 1, 0, or STRIDE(n) for any other.
#define STRIDE(n) ((OFFSET)walk[(n + 1) * WALK_RANK])
#define FROM_PLACE(n) input##n[places[n] + lane * STEP_##n]
#define POSITION (places[OPERANDS - 1] + lane * STEP_POSITION)
  const long walk[] = {WALK_WORDS};
#if GROUP == 1
  for (ulong i = first, end = min(count, first + stretch); i < end;) {
    OFFSET places[OPERANDS] = {0}, run = min(end - i, (ulong)walk[0] - i % (ulong)walk[0]);
    LOCATE(walk, WALK_RANK, OPERANDS, i, places)
    for (OFFSET lane = 0; lane < run; lane++)
      result[places[0] + lane * STEP_0] = CALL(FROM_PLACE, POSITION);
    i += run;
  }
#else
  ulong i = first + (uint)get_local_id(0) * LANES;
  if (i >= count) return;
  OFFSET places[OPERANDS] = {0};
  LOCATE(walk, WALK_RANK, OPERANDS, i, places)
#if LANES == 1
  const int lane = 0;
  result[places[0]] = CALL(FROM_PLACE, POSITION);
#else
// The result, and each input whose ALIGNED_n is set, has every item's lanes in one wide load.
#define LOAD(n, type)                                                                              \
  PACK(type) pack##n;                                                                              \
  if (ALIGNED_##n)                                                                                 \
    pack##n.whole = ((global const JOIN(type, LANES) *)input##n)[places[n] / LANES];               \
  else                                                                                             \
    _Pragma("unroll") for (int lane = 0; lane < LANES; lane++) pack##n.at[lane] = FROM_PLACE(n);
  INPUTS(LOAD)
  PACK(R) made;
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) made.at[lane] = CALL(FROM_PACK, POSITION);
  ((global JOIN(R, LANES) *)result)[places[0] / LANES] = made.whole;
#endif
#endif
#endif
}
