// All are dense. A group whose stretch is whole and aligned moves it in wide loads.
ELEMENTWISE {
  result += result_start;
  INPUTS(SHIFT)
  ulong stretch = (uint)steps * (GROUP * LANES), first = get_group_id(0) * stretch;
#define START(n, type) | start##n
#define LOAD(n, type)                                                                              \
  PACK(type) pack##n;                                                                              \
  pack##n.whole = ((global const JOIN(type, LANES) *)input##n)[i / LANES];
#define FROM_PLACE(n) input##n[i]
#if LANES > 1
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
#endif
  ulong end = min(count, first + stretch);
#pragma unroll 1
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) result[i] = CALL(FROM_PLACE, i);
}
