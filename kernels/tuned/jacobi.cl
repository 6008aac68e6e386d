// Jacobi's method on many small, finite, column-major matrices. `eigh` reads the lower triangle of
// a Hermitian one, and leaves the vectors in its place. `svd` takes one that is square or tall.
//
// A round pairs off the rows, and rotates each pair and the same two columns so that the elements
// between them are cleared. In a sweep of rounds, each row meets every other. A matrix has 2^shift
// neighbouring items, and each of those takes the four elements where one pair of rows crosses one
// pair of columns.

#define MOST_SWEEPS 60 // it converges quadratically, and takes about eight
#define NEGLIGIBLE (BITS == 32 ? (C)0x1p-26f : (C)0x1p-55f) // where the largest element is about 1
#define MATTERS(z) (SQUARED(z) > NEGLIGIBLE * NEGLIGIBLE)
// Every other column is turned by half its length, so that two neighbours lie in different banks.
#define AT(row, column)                                                                            \
  (base + ((column) << (pair_shift + 1)) + ((row) ^ ((column)&1) << pair_shift))

// Columns are rotated from the RIGHT, and rows from the LEFT. For eigh one rotation does both.
#define RIGHT 0
#if WITH_SVD
#define LEFT 1
#else
#define LEFT 0
#endif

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

// Finds the least rotation that makes a Hermitian block diagonal, from the element `between` and
// the `gap` from its first diagonal element to its second. Gives how far it moves those apart.
INLINE C separate(Z between, C gap, C *cosine, Z *sine) {
  C squared = SQUARED(between), half_gap = gap / 2;
  C tangent = 1 / (half_gap + copysign(sqrt(half_gap * half_gap + squared), gap)); // over |between|
  *cosine = rsqrt(1 + tangent * tangent * squared);
  *sine = between * (tangent * *cosine);
  return tangent * squared;
}

#if WITH_SVD
// The number of size 1 in the direction of `z`, and any for one that is far below NEGLIGIBLE.
INLINE Z direction(Z z) {
  if (PARTS == 1) return FROM_REAL(copysign((C)1, RE(z)));
  return MATTERS(z / NEGLIGIBLE) ? z * rsqrt(SQUARED(z)) : FROM_REAL(1);
}

// Makes the columns of a block orthogonal, and then turns the longer one onto its own row.
INLINE void clear(Z *pp, Z *pq, Z *qp, Z *qq, C *cosines, Z *sines) {
  C first = SQUARED(*pp) + SQUARED(*qp), second = SQUARED(*pq) + SQUARED(*qq);
  Z between = times(conjugate(*pp), *pq) + times(conjugate(*qp), *qq);
  if (SQUARED(between) > NEGLIGIBLE * NEGLIGIBLE * fmax(first, second)) {
    separate(between, second - first, cosines + RIGHT, sines + RIGHT);
    ROTATE(*pp, *pq, cosines[RIGHT], sines[RIGHT])
    ROTATE(*qp, *qq, cosines[RIGHT], sines[RIGHT])
  }
  bool is_first = SQUARED(*pp) + SQUARED(*qp) >= SQUARED(*pq) + SQUARED(*qq);
  Z own = is_first ? *pp : *qq, other = is_first ? -*qp : *pq, unit = direction(own);
  C scale = rsqrt(SQUARED(own) + SQUARED(other));
  Z sine = times(other, conjugate(unit)) * scale;
  cosines[LEFT] = RE(times(own, conjugate(unit))) * scale;
  sines[LEFT] = is_first ? conjugate(sine) : sine;
  ROTATE(*pp, *qp, cosines[LEFT], conjugate(sines[LEFT]))
  ROTATE(*pq, *qq, cosines[LEFT], conjugate(sines[LEFT]))
}
#else
INLINE void clear(Z *pp, Z *pq, Z *qp, Z *qq, C *cosines, Z *sines) {
  C move = separate(*pq, RE(*qq) - RE(*pp), cosines, sines);
  *pp -= FROM_REAL(move), *qq += FROM_REAL(move);
}
#endif

#if WITH_SVD
KERNEL svd(global const Z *a, ulong a_start, global C *values, ulong values_start, global Z *u,
           ulong u_start, global Z *vh, ulong vh_start,
#else
KERNEL eigh(global Z *a, ulong a_start, global C *values, ulong values_start,
#endif
           ulong count, ulong rows, ulong columns, ulong shift, global ulong *status) {
  local Z matrix[4 * GROUP], vectors[LEFT + 1][4 * GROUP], sines[LEFT + 1][GROUP];
  local C cosines[LEFT + 1][GROUP];
  local int exponents[GROUP], last_busy;
  const ulong own = get_global_id(0) >> shift;
  const int m = (int)rows, n = (int)columns, players = m + m % 2, pair_shift = (int)shift / 2;
  const int item = (int)get_local_id(0), first = item >> shift << shift, base = 4 * first;
  const int down = (item - first) & ((1 << pair_shift) - 1), across = (item - first) >> pair_shift;
  const bool present = own < count && 2 * down < m && 2 * across < m;
  a += a_start + (present ? own * rows * columns : 0);

  // Zeros make the matrix square and even. No rotation mixes such a column with another.
  Z held[4];
  C largest = 0;
  for (int k = 0; k < 4; k++) {
    int i = 2 * down + k % 2, j = 2 * across + k / 2;
    bool is_mirrored = !LEFT && i < j;
    Z z = present && i < m && j < n ? a[is_mirrored ? i * m + j : j * m + i] : FROM_REAL(0);
    held[k] = !LEFT && i == j ? FROM_REAL(RE(z)) : is_mirrored ? conjugate(z) : z;
    largest = fmax(largest, fmax(fabs(RE(held[k])), fabs(IM(held[k]))));
  }
  exponents[item] = largest > 0 ? ilogb(largest) : INT_MIN;
  if (item == 0) last_busy = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // eigh will overwrite what was read
  int exponent = BITS == 32 ? -126 : -1022;
  for (int k = 0; k < 1 << shift; k++) exponent = max(exponent, exponents[first + k]);
  exponent = min(exponent, BITS == 32 ? 126 : 1022);
  for (int k = 0; k < 4; k++) {
    int i = 2 * down + k % 2, j = 2 * across + k / 2;
    matrix[AT(i, j)] = held[k] * ldexp((C)1, -exponent);
    vectors[LEFT][AT(i, j)] = vectors[RIGHT][AT(i, j)] = FROM_REAL(i == j);
  }
  SYNC();

  bool goes_on = true;
  for (int sweep = 1; sweep <= MOST_SWEEPS && goes_on; sweep++) {
    for (int round = 0; round < players - 1; round++) {
      int p = seat(down, 0, round, players), q = seat(down, 1, round, players);
      if (present && across == 0) {
        Z pp = matrix[AT(p, p)], pq = matrix[AT(p, q)], qq = matrix[AT(q, q)];
        Z qp = LEFT ? matrix[AT(q, p)] : pq, sine[2] = {FROM_REAL(0), FROM_REAL(0)};
        C cosine[2] = {1, 1};
        if (MATTERS(pq) || MATTERS(qp)) {
          clear(&pp, &pq, &qp, &qq, cosine, sine);
          matrix[AT(p, p)] = pp, matrix[AT(q, q)] = qq;
          matrix[AT(p, q)] = matrix[AT(q, p)] = FROM_REAL(0);
          atomic_max(&last_busy, sweep);
          if (sweep == MOST_SWEEPS) report_matrix(status, own);
        }
        for (int side = 0; side <= LEFT; side++)
          cosines[side][item] = cosine[side], sines[side][item] = sine[side];
      }
      SYNC();
      if (present) {
        int r = seat(across, 0, round, players), s = seat(across, 1, round, players);
        C left = cosines[LEFT][first + down], right = cosines[RIGHT][first + across];
        Z left_sine = conjugate(sines[LEFT][first + down]);
        Z right_sine = sines[RIGHT][first + across];
        if (down != across && SQUARED(left_sine) + SQUARED(right_sine) > 0) {
          Z pr = matrix[AT(p, r)], ps = matrix[AT(p, s)];
          Z qr = matrix[AT(q, r)], qs = matrix[AT(q, s)];
          ROTATE(pr, ps, right, right_sine)
          ROTATE(qr, qs, right, right_sine)
          ROTATE(pr, qr, left, left_sine)
          ROTATE(ps, qs, left, left_sine)
          matrix[AT(p, r)] = pr, matrix[AT(p, s)] = ps;
          matrix[AT(q, r)] = qr, matrix[AT(q, s)] = qs;
        }
        for (int side = 0; side <= LEFT; side++) {
          C cosine = cosines[side][first + across];
          Z sine = sines[side][first + across];
          for (int i = 2 * down; SQUARED(sine) > 0 && i < 2 * down + 2; i++)
            ROTATE(vectors[side][AT(i, r)], vectors[side][AT(i, s)], cosine, sine)
        }
      }
      SYNC();
    }
    goes_on = last_busy == sweep;
    SYNC();
  }

  // Rounding in many rotations changes the lengths of the vectors a little, and a singular value
  // with them. The diagonal takes keys that rise in the order of the results.
  const int kept = present ? clamp(n - 2 * across, 0, 2) : 0;
  C lengths[2][2] = {{0, 0}, {0, 0}};
  for (int k = 0; k < kept; k++) {
    held[k] = matrix[AT(2 * across + k, 2 * across + k)];
    for (int side = 0; side <= LEFT; side++) {
      for (int i = 0; i < m; i++) lengths[k][side] += SQUARED(vectors[side][AT(i, 2 * across + k)]);
      lengths[k][side] = sqrt(lengths[k][side]);
    }
  }
#if WITH_SVD
  SYNC();
  for (int k = 0; down == 0 && k < kept; k++)
    matrix[AT(2 * across + k, 2 * across + k)] =
        FROM_REAL(-hypot(RE(held[k]), IM(held[k])) / (lengths[k][LEFT] * lengths[k][RIGHT]));
  SYNC();
#endif
  for (int k = 0; k < kept; k++) {
    int j = 2 * across + k, rank = 0;
    C key = RE(matrix[AT(j, j)]);
    for (int i = 0; i < n; i++) {
      C other = RE(matrix[AT(i, i)]);
      rank += other < key || (other == key && i < j);
    }
    if (down == 0) values[values_start + own * columns + rank] = ldexp(LEFT ? -key : key, exponent);
    for (int i = 2 * down; i < min(2 * down + 2, m); i++) {
      Z element = vectors[LEFT][AT(i, j)] / lengths[k][LEFT];
#if WITH_SVD
      u[u_start + (own * columns + rank) * rows + i] = times(element, direction(held[k]));
      if (i < n)
        vh[vh_start + (own * columns + i) * columns + rank] =
            conjugate(vectors[RIGHT][AT(i, j)]) / lengths[k][RIGHT];
#else
      a[rank * m + i] = element;
#endif
    }
  }
}
