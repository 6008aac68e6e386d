// Eigenvalues and eigenvectors of many small, finite, Hermitian matrices, by Jacobi's method. It
// reads the lower triangle of a column-major matrix, and leaves the vectors in its place.
//
// A round pairs off the rows, and gives each pair the rotation that clears the element between
// them. In a sweep of rounds, each row meets every other. A matrix has 2^shift neighbouring items,
// and each of those takes the four elements where one pair of rows crosses one pair of columns.

#define MOST_SWEEPS 60 // it converges quadratically, and takes about eight
#define NEGLIGIBLE (BITS == 32 ? (C)0x1p-26f : (C)0x1p-55f) // where the largest element is about 1
// Every other column is turned by half its length, so that two neighbours lie in different banks.
#define AT(row, column)                                                                            \
  (base + ((column) << (pair_shift + 1)) + ((row) ^ ((column)&1) << pair_shift))

// One seat of a round-robin tournament. The last player keeps the second seat of the first pair.
INLINE int seat(int pair, int second, int round, int players) {
  int turning = players - 1, place = second ? round + turning - pair : round + pair;
  return second && pair == 0 ? turning : place < turning ? place : place - turning;
}

// Replaces the two with their combinations by the columns of [c, s; -conjugate(s), c].
#define ROTATE(x, y, c, s)                                                                         \
  {                                                                                                \
    Z was = x;                                                                                     \
    x = was * c - times(y, conjugate(s)), y = y * c + times(was, s);                               \
  }

KERNEL eigh(global Z *a, ulong a_start, global C *values, ulong values_start, ulong count,
            ulong rows, ulong columns, ulong shift) {
  local Z matrix[4 * GROUP], vectors[4 * GROUP], sines[GROUP];
  local C cosines[GROUP], moves[GROUP]; // how far a pair's rotation moves its two eigenvalues
  local int exponents[GROUP], last_busy;
  const ulong own = get_global_id(0) >> shift;
  const int n = (int)rows, players = n + n % 2, pair_shift = (int)shift / 2;
  const int item = (int)get_local_id(0), first = item >> shift << shift, base = 4 * first;
  const int down = (item - first) & ((1 << pair_shift) - 1), across = (item - first) >> pair_shift;
  const bool present = own < count && 2 * down < n && 2 * across < n;
  a += a_start + (present ? own * rows * rows : 0);

  // An odd matrix gains a row and a column of zeros, which no rotation touches.
  Z held[4];
  C largest = 0;
  for (int k = 0; k < 4; k++) {
    int i = 2 * down + k % 2, j = 2 * across + k / 2;
    Z z = present && i < n && j < n ? a[min(i, j) * n + max(i, j)] : FROM_REAL(0);
    held[k] = i == j ? FROM_REAL(RE(z)) : i < j ? conjugate(z) : z;
    largest = fmax(largest, fmax(fabs(RE(held[k])), fabs(IM(held[k]))));
  }
  exponents[item] = largest > 0 ? ilogb(largest) : INT_MIN;
  if (item == 0) last_busy = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // the vectors will overwrite what was read
  int exponent = BITS == 32 ? -126 : -1022;
  for (int k = 0; k < 1 << shift; k++) exponent = max(exponent, exponents[first + k]);
  exponent = min(exponent, BITS == 32 ? 126 : 1022);
  for (int k = 0; k < 4; k++) {
    int i = 2 * down + k % 2, j = 2 * across + k / 2;
    matrix[AT(i, j)] = held[k] * ldexp((C)1, -exponent);
    vectors[AT(i, j)] = FROM_REAL(i == j);
  }
  SYNC();

  bool goes_on = true;
  for (int sweep = 1; sweep <= MOST_SWEEPS && goes_on; sweep++) {
    for (int round = 0; round < players - 1; round++) {
      int p = seat(down, 0, round, players), q = seat(down, 1, round, players);
      if (present && across == 0) {
        Z between = matrix[AT(p, q)];
        C squared = SQUARED(between), tangent = 0; // over the size of `between`
        if (squared > NEGLIGIBLE * NEGLIGIBLE) {
          C gap = (RE(matrix[AT(q, q)]) - RE(matrix[AT(p, p)])) / 2;
          tangent = 1 / (gap + copysign(sqrt(gap * gap + squared), gap));
          atomic_max(&last_busy, sweep);
        }
        C cosine = rsqrt(1 + tangent * tangent * squared);
        cosines[item] = cosine, sines[item] = between * (tangent * cosine);
        moves[item] = tangent * squared;
      }
      SYNC();
      if (present && (moves[first + down] != 0 || moves[first + across] != 0)) {
        int r = seat(across, 0, round, players), s = seat(across, 1, round, players);
        C left = cosines[first + down], right = cosines[first + across];
        Z left_sine = conjugate(sines[first + down]), right_sine = sines[first + across];
        Z pr = matrix[AT(p, r)], ps = matrix[AT(p, s)];
        Z qr = matrix[AT(q, r)], qs = matrix[AT(q, s)];
        if (down == across) {
          pr -= FROM_REAL(moves[first + down]), qs += FROM_REAL(moves[first + down]);
          ps = qr = FROM_REAL(0);
        } else {
          ROTATE(pr, ps, right, right_sine)
          ROTATE(qr, qs, right, right_sine)
          ROTATE(pr, qr, left, left_sine)
          ROTATE(ps, qs, left, left_sine)
        }
        matrix[AT(p, r)] = pr, matrix[AT(p, s)] = ps, matrix[AT(q, r)] = qr, matrix[AT(q, s)] = qs;
        for (int i = 2 * down; i < 2 * down + 2; i++)
          ROTATE(vectors[AT(i, r)], vectors[AT(i, s)], right, right_sine)
      }
      SYNC();
    }
    goes_on = last_busy == sweep;
    SYNC();
  }

  // Rounding in many rotations makes the vectors a little longer than 1.
  for (int j = 2 * across; present && j < min(2 * across + 2, n); j++) {
    C value = RE(matrix[AT(j, j)]), squared = 0;
    int rank = 0;
    for (int k = 0; k < n; k++) {
      C other = RE(matrix[AT(k, k)]);
      rank += other < value || (other == value && k < j);
      squared += SQUARED(vectors[AT(k, j)]);
    }
    if (down == 0) values[values_start + own * rows + rank] = ldexp(value, exponent);
    for (int i = 2 * down; i < min(2 * down + 2, n); i++)
      a[rank * n + i] = vectors[AT(i, j)] / sqrt(squared);
  }
}
