// Some input is transposed: its neighbours lie along the walk's dimension TILED, counted from 0. A
// group takes a tile of 256 * LANES elements. Its rows have 2^tile_shift, and run through the one
// or two dimensions before that.
ELEMENTWISE {
  result += result_start;
  INPUTS(SHIFT)
  const long walk[] = {WALK_WORDS};
#define TILE_BITS (LANES == 4 ? 10 : LANES == 8 ? 11 : 12)
#define AT_TILE(n) (places[n] + IN_ROW(n) + (OFFSET)y * (OFFSET)walk[(n + 1) * WALK_RANK + TILED])
  uint shift = (uint)tile_shift, width = 1u << shift, height = 256u * LANES >> shift;
  INDEX length = (INDEX)walk[0] * (INDEX)(TILED == 2 ? walk[1] : 1);
  INDEX across = (length + width - 1) >> shift;
  INDEX down = ((INDEX)walk[TILED] + height - 1) >> (TILE_BITS - shift);
  INDEX tile = (INDEX)get_group_id(0), row = tile / across, outer = row / down;
  INDEX left = (tile - row * across) * width, top = (row - outer * down) * height;
  uint columns = (uint)min((INDEX)width, length - left);
  uint rows = (uint)min((INDEX)height, (INDEX)walk[TILED] - top);
  OFFSET places[OPERANDS] = {0};
  LOCATE(walk, WALK_RANK, OPERANDS, (outer * (INDEX)walk[TILED] + top) * length + left, places)
#if TILED == 2
  // The first dimension is under 32 long, so within a tile a product divides by it exactly.
  uint run = (uint)walk[0], skipped = (uint)(left % run), inverse = (1u << 19) / run + 1;
#define RUNS ((skipped + x) * inverse >> 19)
#define IN_ROW(n)                                                                                  \
  (((OFFSET)x - (OFFSET)(RUNS * run)) * STRIDE(n) +                                                \
   (OFFSET)RUNS * (OFFSET)walk[(n + 1) * WALK_RANK + 1])
#else
#define IN_ROW(n) ((OFFSET)x * STRIDE(n))
#endif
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
}
