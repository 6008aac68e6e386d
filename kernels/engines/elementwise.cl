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
#if TILED
#define TILE_PARAMETER , ulong tile_shift
#else
#define TILE_PARAMETER
#endif

KERNEL KERNEL_NAME(global R *result, ulong result_start,
                   INPUTS(PARAMETER) NUMBERS ulong count STEPS_PARAMETER TILE_PARAMETER
                       WALK_PARAMETERS FUNCTION_PARAMETERS) {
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

#else
// The walk's operands are the result, the inputs, and for a script's function the positions. STEP_n
// is an operand's stride along the fastest dimension: 1, 0, or STRIDE(n) for any other.
#define STRIDE(n) ((OFFSET)walk[(n + 1) * WALK_RANK])
#define FROM_PLACE(n) input##n[places[n] + lane * STEP_##n]
#define POSITION (places[OPERANDS - 1] + lane * STEP_POSITION)
  const long walk[] = {WALK_WORDS};
#if TILED
// Some input is transposed: its neighbours lie along the walk's second dimension. A group takes a
// tile of the first two, with 256 * LANES elements in rows of 2^tile_shift.
#define TILE_BITS (LANES == 4 ? 10 : LANES == 8 ? 11 : 12)
#define AT_TILE(n)                                                                                 \
  (places[n] + (OFFSET)x * STRIDE(n) + (OFFSET)y * (OFFSET)walk[(n + 1) * WALK_RANK + 1])
  uint shift = (uint)tile_shift, width = 1u << shift, height = 256u * LANES >> shift;
  INDEX across = ((INDEX)walk[0] + width - 1) >> shift;
  INDEX down = ((INDEX)walk[1] + height - 1) >> (TILE_BITS - shift);
  INDEX tile = (INDEX)get_group_id(0), row = tile / across, outer = row / down;
  INDEX left = (tile - row * across) * width, top = (row - outer * down) * height;
  uint columns = (uint)min((INDEX)width, (INDEX)walk[0] - left);
  uint rows = (uint)min((INDEX)height, (INDEX)walk[1] - top);
  OFFSET places[OPERANDS] = {0};
  LOCATE(walk, WALK_RANK, OPERANDS, (outer * (INDEX)walk[1] + top) * (INDEX)walk[0] + left, places)
#if GROUP == 1
#define FROM_TILE(n) input##n[AT_TILE(n)]
  for (uint y = 0; y < rows; y++)
    for (uint x = 0; x < columns; x++) result[AT_TILE(0)] = CALL(FROM_TILE, AT_TILE(OPERANDS - 1));
#else
// An input whose TURNED_n is set is read down the tile, and turned in local memory.
#define SKEWED(i) ((i) + ((i) >> max(shift, 5u))) // a column then falls in different banks
#define DECLARE(n, type) local type turned##n[TURNED_##n ? PADDED(256 * LANES) : 1];
#define TURN(n, type)                                                                              \
  if (TURNED_##n) turned##n[SKEWED(y * width + x)] = input##n[AT_TILE(n)];
#define FROM_TILE(n) (TURNED_##n ? turned##n[SKEWED(i)] : input##n[AT_TILE(n)])
  INPUTS(DECLARE)
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    uint i = lane * GROUP + (uint)get_local_id(0), x = i >> (TILE_BITS - shift),
         y = i & (height - 1);
    if (x < columns && y < rows) {
      INPUTS(TURN)
    }
  }
  SYNC();
#pragma unroll 4
  for (int lane = 0; lane < LANES; lane++) {
    uint i = lane * GROUP + (uint)get_local_id(0), x = i & (width - 1), y = i >> shift;
    if (x < columns && y < rows) result[AT_TILE(0)] = CALL(FROM_TILE, AT_TILE(OPERANDS - 1));
  }
#endif

#elif GROUP == 1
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
#endif
}
