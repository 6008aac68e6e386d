// A Lua function on each element. INPUTS(X) is X(number from 0, type in memory, conversion) for
// each buffer. The result may be the very elements of an input, so nothing is `restrict`.

#define PARAMETER(n, type, value) global const type *input##n, ulong start##n,
#define STRIDES(n, type, value) , ulong8 strides##n
#define LIST_STRIDES(n, type, value) {strides##n},
#define START(n, type, value) | start##n
#define LOAD(n, type, value)                                                                       \
  PACK(type) pack##n;                                                                              \
  pack##n.whole = *(global const JOIN(type, LANES) *)(input##n + start##n + i);
#define FROM_PACK(n, type, value) , value(pack##n.at[lane])
#define FROM_PLACE(n, type, value) , value(input##n[start##n + (rank ? places[n] : i)])

// A rank of 0 means that each input has the result's count.
KERNEL KERNEL_NAME(global R *result, ulong result_start, INPUTS(PARAMETER) ulong count,
                   ulong cpu_steps, ulong rank,
                   ulong8 lengths INPUTS(STRIDES) FUNCTION_PARAMETERS) {
  uint steps = GROUP == 1 ? cpu_steps : 1;
  ulong stretch = steps * (GROUP * LANES), first = get_group_id(0) * stretch;
  result += result_start;
  if (rank == 0 && (result_start INPUTS(START)) % LANES == 0 && first + stretch <= count) {
    for (uint step = 0; step < steps; step++) {
      ulong i = first + (step * GROUP + (uint)get_local_id(0)) * LANES;
      INPUTS(LOAD)
      PACK(R) made;
#pragma unroll
      for (int lane = 0; lane < LANES; lane++)
        made.at[lane] = lua_function(i + lane INPUTS(FROM_PACK) FUNCTION_ARGUMENTS);
      // NVRTC splits this store into its lanes if the cast is of `result + i`.
      ((global JOIN(R, LANES) *)result)[i / LANES] = made.whole;
    }
    return;
  }
  ulong end = min(count, first + stretch);
  const by_dimension strides[] = {INPUTS(LIST_STRIDES){lengths}}; // a list cannot be empty
#pragma unroll 1
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    ulong places[INPUT_COUNT] = {0};
    LOCATE(i, count, places)
    result[i] = lua_function(i INPUTS(FROM_PLACE) FUNCTION_ARGUMENTS);
  }
}
