// A group makes a tile of ROWS by COLUMNS, from operands with any strides. They pass through fast
// memory in slices of DEPTH steps, with zeros for what lies outside them.

#if GROUP == 1
// The sums of BAND rows by one vector stay in registers through a slice.
#define DEPTH 64
#if COMPLEX
#define WIDE 1
#define VECTOR C
#else
#if BITS == 64
#define WIDE 8
#else
#define WIDE 16
#endif
#define VECTOR JOIN(C, WIDE)
#endif
#ifdef __AVX512F__
#define BAND 8
#else
#define BAND 4
#endif

typedef union {
  VECTOR vectors[COLUMNS / WIDE];
  C at[COLUMNS];
} line;

KERNEL tiles(TILED_OPERANDS) {
  FIND_TILE(ROWS, COLUMNS);
  C lefts[ROWS][DEPTH];
  line rights[DEPTH], sums[ROWS];
  uint tall = (height + BAND - 1) / BAND * BAND, vectors = (width + WIDE - 1) / WIDE;
  for (uint y = 0; y < tall; y++)
    for (uint v = 0; v < vectors; v++) sums[y].vectors[v] = 0;
  for (long count = min(span, k - part * span); count > 0; count -= DEPTH) {
    long depth = min(count, (long)DEPTH);
    for (long y = 0; y < tall; y++)
      for (long s = 0; s < depth; s++)
        lefts[y][s] = y < height ? TERM(a[y * a_across + s * a_step]) : (C)0;
    for (long s = 0; s < depth; s++) {
      rights[s].vectors[vectors - 1] = 0;
      for (long x = 0; x < width; x++) rights[s].at[x] = TERM(b[s * b_step + x * b_across]);
    }
    a += DEPTH * a_step, b += DEPTH * b_step;
    for (uint y = 0; y < tall; y += BAND) {
      for (uint v = 0; v < vectors; v++) {
        VECTOR band[BAND];
#pragma unroll
        for (int j = 0; j < BAND; j++) band[j] = sums[y + j].vectors[v];
        for (long s = 0; s < depth; s++)
#pragma unroll
          for (int j = 0; j < BAND; j++)
            ADD_PRODUCT(band[j], lefts[y + j][s], rights[s].vectors[v]);
#pragma unroll
        for (int j = 0; j < BAND; j++) sums[y + j].vectors[v] = band[j];
      }
    }
  }
  for (ulong y = 0; y < height; y++)
    for (ulong x = 0; x < width; x++)
      STORE(part, (matrix * m + top + y) * n + left + x, sums[y].at[x]);
}
#else
// An item keeps EACH by EACH sums in registers, and reads the next slice while it multiplies this
// one.
#define DEPTH (512 / BITS)
#define EACH (ROWS * COLUMNS == 4 * GROUP ? 2 : 4)
#define LOADS(side) ((side * DEPTH + GROUP - 1) / GROUP)

// Declares the step `s` and the row or column `e` of the item's load `i`. Neighbouring items go the
// way in which the operand's elements lie closer together.
#define SPLIT(i, side, along)                                                                      \
  uint index = i * GROUP + item, s = along ? index % DEPTH : index / side;                         \
  uint e = along ? index / DEPTH : index % side

#define READ_SLICE(into, from, side, extent, along, across, step)                                  \
  _Pragma("unroll") for (int i = 0; i < LOADS(side); i++) {                                        \
    SPLIT(i, side, along);                                                                         \
    into[i] = s < min(count, (long)DEPTH) && e < extent ? from[e * across + s * step] : (A)0;      \
  }                                                                                                \
  from += DEPTH * step

#define WRITE_SLICE(into, from, side, along)                                                       \
  _Pragma("unroll") for (int i = 0; i < LOADS(side); i++) {                                        \
    SPLIT(i, side, along);                                                                         \
    if (index < side * DEPTH) into[s][e] = TERM(from[i]);                                          \
  }

KERNEL RESIDENT(BITS > 64 ? 1 : 2) tiles(TILED_OPERANDS) {
  local C lefts[DEPTH][ROWS + 4] __attribute__((aligned(16)));
  local C rights[DEPTH][COLUMNS + 4] __attribute__((aligned(16)));
  FIND_TILE(ROWS, COLUMNS);
  uint item = get_local_id(0), x = item % (COLUMNS / EACH) * EACH,
       y = item / (COLUMNS / EACH) * EACH;
  bool a_along = abs(a_step) <= abs(a_across), b_along = abs(b_step) < abs(b_across);
  long count = min(span, k - part * span);
  A next_a[LOADS(ROWS)], next_b[LOADS(COLUMNS)];
  C sums[EACH][EACH];
#pragma unroll
  for (int i = 0; i < EACH * EACH; i++) sums[i / EACH][i % EACH] = 0;
  READ_SLICE(next_a, a, ROWS, height, a_along, a_across, a_step);
  READ_SLICE(next_b, b, COLUMNS, width, b_along, b_across, b_step);
  while (count > 0) {
    SYNC();
    WRITE_SLICE(lefts, next_a, ROWS, a_along)
    WRITE_SLICE(rights, next_b, COLUMNS, b_along)
    SYNC();
    count -= DEPTH;
    READ_SLICE(next_a, a, ROWS, height, a_along, a_across, a_step);
    READ_SLICE(next_b, b, COLUMNS, width, b_along, b_across, b_step);
#pragma unroll
    for (int s = 0; s < DEPTH; s++)
#pragma unroll
      for (int i = 0; i < EACH * EACH; i++)
        ADD_PRODUCT(sums[i / EACH][i % EACH], lefts[s][y + i / EACH], rights[s][x + i % EACH]);
  }
  ulong corner = (matrix * m + top + y) * n + left + x;
#pragma unroll
  for (int i = 0; i < EACH * EACH; i++)
    if (y + i / EACH < height && x + i % EACH < width)
      STORE(part, corner + i / EACH * n + i % EACH, sums[i / EACH][i % EACH]);
}
#endif
