// Large products of real numbers on a GPU. A group makes a square of SIDE by SIDE. Each operand has
// a stride of 1: along the inner dimension with A_ALONG or B_ALONG, and otherwise across it.
//
// Each item keeps 8 by 8 sums in registers, as four squares of 4 half a side apart. The operands
// pass through local memory in slices of DEPTH steps: one is read while the next is written.
#define SIDE 128
#define DEPTH (BITS == 64 ? 4 : 8)
#define LOADS (SIDE * DEPTH / GROUP)
#define EDGE (SIDE / 8)
#define SPREAD(i) ((i) % 4 + (i) / 4 * (SIDE / 2))

typedef union {
  JOIN(C, 4) vectors[2];
  C at[8];
} eight;

// One step's operands are read into p[to] and q[to] while the other pair is being multiplied.
#define READ_STEP(to, step)                                                                        \
  do {                                                                                             \
    p[to].vectors[0] = lefts[buffer][step][y], p[to].vectors[1] = lefts[buffer][step][y + EDGE];   \
    q[to].vectors[0] = rights[buffer][step][x], q[to].vectors[1] = rights[buffer][step][x + EDGE]; \
  } while (0)

// Odd rows run backwards, so that each product shares an operand with the one before it.
#define COLUMN(j, i) ((j) % 2 ? 7 - (i) : (i))
#define ADD_STEP(from)                                                                             \
  do {                                                                                             \
    _Pragma("unroll") for (int product = 0; product < 64; product++) {                             \
      int j = product / 8, i = COLUMN(j, product % 8);                                             \
      sums[j][i] += p[from].at[j] * q[from].at[i];                                                 \
    }                                                                                              \
  } while (0)

#define WRITE_SLICE()                                                                              \
  do {                                                                                             \
    _Pragma("unroll") for (int i = 0; i < LOADS; i++) {                                            \
      ((local C *)lefts[buffer][a_depth])[a_row + i * (GROUP / DEPTH)] = A_VALUE(next_a[i]);       \
      ((local C *)rights[buffer][b_depth])[b_column + i * (GROUP / DEPTH)] = A_VALUE(next_b[i]);   \
    }                                                                                              \
    SYNC();                                                                                        \
  } while (0)

KERNEL RESIDENT(BITS == 64 ? 1 : 2) squares(TILED_OPERANDS) {
  local JOIN(C, 4) lefts[2][DEPTH][SIDE / 4 + 1], rights[2][DEPTH][SIDE / 4 + B_ALONG];
  // Of four neighbouring items, two share each row and two each column. NVIDIA's local memory can
  // then merge their reads.
  uint item = get_local_id(0);
  uint x = (item & 1) | (item >> 1 & 6) | (item >> 2 & 8),
       y = (item >> 1 & 1) | (item >> 3 & 2) | (item >> 4 & 12);
  if (A_ALONG)
    a_step = 1;
  else
    a_across = 1;
  if (B_ALONG)
    b_step = 1;
  else
    b_across = 1;
  FIND_TILE(SIDE, SIDE);

  // The first slice is the short one, so that the loop need not test its steps. What lies past the
  // last row or column stays 0, and its sums are never stored.
  uint a_row = A_ALONG ? item / DEPTH : item % (GROUP / DEPTH);
  uint a_depth = A_ALONG ? item % DEPTH : item / (GROUP / DEPTH);
  uint b_column = B_ALONG ? item / DEPTH : item % (GROUP / DEPTH);
  uint b_depth = B_ALONG ? item % DEPTH : item / (GROUP / DEPTH);
  uint short_depth = k > 0 ? (k - 1) % DEPTH + 1 : 0;
  global const A *from_a = a + a_row * a_across + a_depth * a_step;
  global const A *from_b = b + b_column * b_across + b_depth * b_step;
  A next_a[LOADS], next_b[LOADS];
#pragma unroll
  for (int i = 0; i < LOADS; i++) {
    uint apart = i * (GROUP / DEPTH);
    next_a[i] = a_depth < short_depth && a_row + apart < height ? from_a[apart * a_across] : 0;
    next_b[i] = b_depth < short_depth && b_column + apart < width ? from_b[apart * b_across] : 0;
  }
  from_a += short_depth * a_step, from_b += short_depth * b_step;

  C sums[8][8] = {{0}};
  eight p[2], q[2];
  uint buffer = 0;
  WRITE_SLICE();
  READ_STEP(0, 0);
  for (ulong slices = (k - short_depth) / DEPTH; slices > 0; slices--) {
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      uint apart = i * (GROUP / DEPTH);
      if (a_row + apart < height) next_a[i] = from_a[apart * a_across];
      if (b_column + apart < width) next_b[i] = from_b[apart * b_across];
    }
    from_a += DEPTH * a_step, from_b += DEPTH * b_step;
#pragma unroll
    for (int step = 0; step < DEPTH; step++) {
      if (step == DEPTH - 1) {
        buffer ^= 1;
        WRITE_SLICE();
      }
      READ_STEP((step + 1) % 2, (step + 1) % DEPTH);
      ADD_STEP(step % 2);
    }
  }
#pragma unroll 1
  for (int step = 0; step < DEPTH; step++) {
    READ_STEP(0, step);
    ADD_STEP(0);
  }

  result += (matrix * m + top + 4 * y) * n + left + 4 * x;
#pragma unroll
  for (int j = 0; j < 8; j++)
#pragma unroll
    for (int i = 0; i < 8; i++)
      if (4 * y + SPREAD(j) < height && 4 * x + SPREAD(i) < width)
        result[SPREAD(j) * n + SPREAD(i)] = TO_R(sums[j][i]);
}
