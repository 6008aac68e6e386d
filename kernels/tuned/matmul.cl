// result[m][n] = a[m][k] times b[k][n]. A group makes a square of SIDE by SIDE.
// Integers are computed as unsigned, so that they wrap.

#define OPERANDS                                                                                   \
  global R *restrict result, ulong result_start, global const A *restrict a, ulong a_start,        \
      global const A *restrict b, ulong b_start, ulong m, ulong n, ulong k

#if SHORT_LOOPS
// An item makes one element, with 16 products in each step of its loop. A group is a square of 16.
#define PRODUCT(i) sum += (C)A_VALUE(a[step + (i)]) * (C)A_VALUE(b[(step + (i)) * n]);
#define FOUR(i) PRODUCT(i) PRODUCT(i + 1) PRODUCT(i + 2) PRODUCT(i + 3)

KERNEL matmul(OPERANDS) {
  ulong across = (n + SIDE - 1) / SIDE, step = 0;
  ulong row = get_group_id(0) / across * SIDE + get_local_id(0) / SIDE;
  ulong column = get_group_id(0) % across * SIDE + get_local_id(0) % SIDE;
  if (row >= m || column >= n) return;
  a += a_start + row * k, b += b_start + column;
  C sum = 0;
  for (; step + 16 <= k; step += 16) {
    FOUR(0) FOUR(4) FOUR(8) FOUR(12)
  }
  for (; step < k; step++) PRODUCT(0)
  result[row * n + column] = TO_R(sum);
}
#elif GROUP == 1
KERNEL matmul(OPERANDS) {
  ulong across = (n + SIDE - 1) / SIDE;
  ulong top = get_group_id(0) / across * SIDE, left = get_group_id(0) % across * SIDE;
  uint width = min(n - left, (ulong)SIDE);
  for (ulong row = top; row < min(m, top + SIDE); row++) {
    C sums[SIDE] = {0};
    for (ulong step = 0; step < k; step++) {
      C factor = A_VALUE(a[a_start + row * k + step]);
      global const A *from = b + b_start + step * n + left;
      for (uint x = 0; x < width; x++) sums[x] += factor * (C)A_VALUE(from[x]);
    }
    for (uint x = 0; x < width; x++) result[row * n + left + x] = TO_R(sums[x]);
  }
}
#else
// Each item keeps 8 by 8 sums in registers, as four squares of 4 half a side apart. The operands
// pass through local memory in slices of DEPTH steps: one is read while the next is written.
#define DEPTH (BITS == 64 ? 4 : 8)
#define LOADS (SIDE * DEPTH / GROUP)
#define EDGE (SIDE / 8)
#define OFFSET(i) ((i) % 4 + (i) / 4 * (SIDE / 2))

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
      ((local C *)lefts[buffer][a_step])[a_row + i * (GROUP / DEPTH)] = A_VALUE(next_a[i]);        \
      ((local C *)rights[buffer][b_step])[b_column + i * (GROUP / DEPTH)] = A_VALUE(next_b[i]);    \
    }                                                                                              \
    SYNC();                                                                                        \
  } while (0)

KERNEL RESIDENT(BITS == 64 ? 1 : 2) matmul(OPERANDS) {
  local JOIN(C, 4) lefts[2][DEPTH][SIDE / 4 + 1], rights[2][DEPTH][SIDE / 4];
  // Of four neighbouring items, two share each row and two each column. NVIDIA's local memory can
  // then merge their reads.
  uint item = get_local_id(0);
  uint x = (item & 1) | (item >> 1 & 6) | (item >> 2 & 8),
       y = (item >> 1 & 1) | (item >> 3 & 2) | (item >> 4 & 12);
  ulong across = (n + SIDE - 1) / SIDE;
  ulong top = get_group_id(0) / across * SIDE, left = get_group_id(0) % across * SIDE;
  uint height = min(m - top, (ulong)SIDE), width = min(n - left, (ulong)SIDE);

  // The first slice is the short one, so that the loop need not test its steps. What lies past the
  // last row or column stays 0, and its sums are never stored.
  uint a_row = item / DEPTH, a_step = item % DEPTH;
  uint b_step = item / (GROUP / DEPTH), b_column = item % (GROUP / DEPTH);
  uint short_depth = k > 0 ? (k - 1) % DEPTH + 1 : 0;
  global const A *from_a = a + a_start + (top + a_row) * k + a_step;
  global const A *from_b = b + b_start + b_step * n + left + b_column;
  A next_a[LOADS], next_b[LOADS];
#pragma unroll
  for (int i = 0; i < LOADS; i++) {
    uint apart = i * (GROUP / DEPTH);
    next_a[i] = a_step < short_depth && a_row + apart < height ? from_a[apart * k] : 0;
    next_b[i] = b_step < short_depth && b_column + apart < width ? from_b[apart] : 0;
  }
  from_a += short_depth, from_b += short_depth * n;

  C sums[8][8] = {{0}};
  eight p[2], q[2];
  uint buffer = 0;
  WRITE_SLICE();
  READ_STEP(0, 0);
  for (ulong slices = (k - short_depth) / DEPTH; slices > 0; slices--) {
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      uint apart = i * (GROUP / DEPTH);
      if (a_row + apart < height) next_a[i] = from_a[apart * k];
      if (b_column + apart < width) next_b[i] = from_b[apart];
    }
    from_a += DEPTH, from_b += DEPTH * n;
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

  result += (top + 4 * y) * n + left + 4 * x;
#pragma unroll
  for (int j = 0; j < 8; j++)
#pragma unroll
    for (int i = 0; i < 8; i++)
      if (4 * y + OFFSET(j) < height && 4 * x + OFFSET(i) < width)
        result[OFFSET(j) * n + OFFSET(i)] = TO_R(sums[j][i]);
}
#endif
