// QR factors of many small column-major matrices, in the form that LAPACK's geqrf and orgqr leave.
// A matrix has 2^shift neighbouring items, and each of those takes one column.

#define PARAMETERS                                                                                 \
  global Z *a, ulong a_start, global Z *factors, ulong factors_start, ulong count, ulong rows,     \
      ulong columns, ulong shift
#define FIND_COLUMN                                                                                \
  const ulong matrix = get_global_id(0) >> shift;                                                  \
  const int m = (int)rows, steps = (int)min(rows, columns);                                        \
  const int j = (int)(get_global_id(0) - (matrix << shift));                                       \
  const bool present = matrix < count && j < (int)columns;                                         \
  a += a_start + (present ? matrix * rows * columns : 0);                                          \
  factors += factors_start + (present ? matrix * steps : 0);                                       \
  global Z *own = a + (present ? j * m : 0);

// Reflects the rows of `column` from k on. The vector is 1, and then `below` times both scales.
INLINE void reflect_by(global Z *column, global const Z *below, int k, int m, C first, Z second,
                       Z factor) {
  Z sum = column[k];
  for (int i = k + 1; i < m; i++)
    sum += times(conjugate(times(below[i] * first, second)), column[i]);
  sum = times(sum, factor);
  column[k] -= sum;
  for (int i = k + 1; i < m; i++) column[i] -= times(times(below[i] * first, second), sum);
}

#if WITH_QR
// Each item works the reflection out for itself, from a column that is scaled so that no square
// overflows or vanishes.
KERNEL qr(PARAMETERS) {
  FIND_COLUMN
  const int most = sizeof(C) == 4 ? 120 : 1000;
  for (int k = 0; k < steps; k++) {
    global const Z *pivots = a + k * m;
    C largest = 0, tail = 0, scale = 1, length = 0;
    Z factor = FROM_REAL(0), inverse = FROM_REAL(0);
    bool turns = false;
    if (present && j >= k) {
      for (int i = k; i < m; i++)
        largest = fmax(largest, fmax(fabs(RE(pivots[i])), fabs(IM(pivots[i]))));
      scale = ldexp((C)1, -clamp(ilogb(largest), -most, most));
      for (int i = k + 1; i < m; i++) tail += SQUARED(pivots[i] * scale);
      Z top = pivots[k] * scale;
      turns = tail != 0 || IM(top) != 0;
      length = -copysign(sqrt(tail + SQUARED(top)), RE(top));
      Z gap = top - FROM_REAL(length);
      if (turns) factor = -gap / length, inverse = conjugate(gap) / SQUARED(gap);
      if (turns && j > k) reflect_by(own, pivots, k, m, scale, inverse, conjugate(factor));
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (present && j == k) {
      factors[k] = factor;
      if (turns) own[k] = FROM_REAL(length / scale);
      for (int i = k + 1; i < m; i++) own[i] = times(own[i] * scale, inverse);
    }
  }
}
#endif

#if WITH_QR_EXPAND
KERNEL qr_expand(PARAMETERS) {
  FIND_COLUMN
  for (int k = steps - 1; k >= 0; k--) {
    if (present && j > k && j < steps)
      reflect_by(own, a + k * m, k, m, 1, FROM_REAL(1), factors[k]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (present && j == k) {
      for (int i = 0; i < m; i++) own[i] = i > k ? -times(own[i], factors[k]) : FROM_REAL(0);
      own[k] = FROM_REAL(1) - factors[k];
    }
  }
}
#endif
