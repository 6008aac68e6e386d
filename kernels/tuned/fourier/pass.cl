// One pass of Stockham's algorithm, whose radix is POINTS. A column is the points of a line that
// are length / POINTS apart. A group takes COLUMNS of them into local memory, and transforms them
// there in STAGES of small radices, by the same algorithm.
//
// With READS_ALONG, or WRITES_ALONG, the points of a column are neighbours in memory. Otherwise
// the columns are. TWIDDLES is set in every pass but the first.

// Spare slots keep the items of a stage off each other's banks.
#define PITCH ((POINTS + POINTS / 16) | 1)
#define SLOT(column, point) slots[(column)*PITCH + (point) + ((point) >> 4)]

#if GROUP > 1
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("unroll 1")
#endif

INLINE void transform_2(Z *a, Z *b) {
  Z sum = *a + *b;
  *b = *a - *b;
  *a = sum;
}

INLINE void transform_4(Z *a, Z *b, Z *c, Z *d) {
  Z even = *a + *c, odd = *b + *d, first = *a - *c, second = *b - *d;
  second = (Z)(second.y, -second.x);
  *a = even + odd;
  *b = first + second;
  *c = even - odd;
  *d = first - second;
}

// Each takes the points `v`, and leaves their transform in `out`.
#define POWER_OF_TWO(RADIX, v, out)                                                                \
  {                                                                                                \
    const int h = RADIX / 4;                                                                       \
    _Pragma("unroll") for (int n = 0; n < h; n++) {                                                \
      transform_4(v + n, v + n + h, v + n + 2 * h, v + n + 3 * h);                                 \
      _Pragma("unroll") for (int q = 1; q < 4; q++) if (n > 0) v[n + q * h] =                      \
          times(v[n + q * h], turn(n * q, RADIX));                                                 \
    }                                                                                              \
    _Pragma("unroll") for (int q = 0; q < RADIX; q += h) {                                         \
      if (h == 2) transform_2(v + q, v + q + 1);                                                   \
      if (h == 4) transform_4(v + q, v + q + 1, v + q + 2, v + q + 3);                             \
    }                                                                                              \
    _Pragma("unroll") for (int q = 0; q < RADIX; q++) out[q] = v[q % 4 * h + q / 4];               \
  }
#define TWO(RADIX, v, out) out[0] = v[0] + v[1], out[1] = v[0] - v[1];
#define ODD(RADIX, v, out)                                                                         \
  {                                                                                                \
    out[0] = v[0];                                                                                 \
    _Pragma("unroll") for (int n = 1; 2 * n < RADIX; n++) {                                        \
      transform_2(v + n, v + RADIX - n);                                                           \
      out[0] += v[n];                                                                              \
    }                                                                                              \
    _Pragma("unroll") for (int q = 1; 2 * q < RADIX; q++) {                                        \
      Z even = v[0], odd = (Z)((C)0, (C)0);                                                        \
      _Pragma("unroll") for (int n = 1; 2 * n < RADIX; n++) {                                      \
        Z root = turn(n * q % RADIX, RADIX);                                                       \
        even += v[n] * root.x;                                                                     \
        odd += v[RADIX - n] * root.y;                                                              \
      }                                                                                            \
      out[q] = (Z)(even.x - odd.y, even.y + odd.x);                                                \
      out[RADIX - q] = (Z)(even.x + odd.y, even.y - odd.x);                                        \
    }                                                                                              \
  }

// SPAN is the product of the earlier stages' radices. A root is the one before it times a step,
// but every fourth is computed anew, so that rounding does not pile up.
#define BUTTERFLIES(RADIX) (POINTS / RADIX * COLUMNS)
#define SHARE(count) (((count) + GROUP - 1) / GROUP)
#define STAGE(KIND, RADIX, SPAN)                                                                   \
  {                                                                                                \
    Z held[SHARE(BUTTERFLIES(RADIX))][RADIX];                                                      \
    UNROLLED for (uint s = 0; s < SHARE(BUTTERFLIES(RADIX)); s++) {                                \
      uint b = item + s * GROUP, column = b / (POINTS / RADIX), j = b % (POINTS / RADIX);          \
      if (BUTTERFLIES(RADIX) % GROUP != 0 && b >= BUTTERFLIES(RADIX)) continue;                    \
      Z v[RADIX], step = turn(j % SPAN, SPAN * RADIX), root = step;                                \
      _Pragma("unroll") for (uint q = 0; q < RADIX; q++) {                                         \
        v[q] = SLOT(column, j + q * (POINTS / RADIX));                                             \
        if (SPAN > 1 && q > 1)                                                                     \
          root = q % 4 ? times(root, step) : turn(j % SPAN * q, SPAN * RADIX);                     \
        if (SPAN > 1 && q > 0) v[q] = times(v[q], root);                                           \
      }                                                                                            \
      KIND(RADIX, v, held[s])                                                                      \
    }                                                                                              \
    SYNC();                                                                                        \
    UNROLLED for (uint s = 0; s < SHARE(BUTTERFLIES(RADIX)); s++) {                                \
      uint b = item + s * GROUP, column = b / (POINTS / RADIX), j = b % (POINTS / RADIX);          \
      if (BUTTERFLIES(RADIX) % GROUP != 0 && b >= BUTTERFLIES(RADIX)) continue;                    \
      _Pragma("unroll") for (uint q = 0; q < RADIX; q++)                                           \
          SLOT(column, (j - j % SPAN) * RADIX + j % SPAN + q * SPAN) = held[s][q];                 \
    }                                                                                              \
    SYNC();                                                                                        \
  }

// Where the columns are neighbours, an item keeps to one, and takes points this far apart.
#define APART (GROUP > COLUMNS ? GROUP / COLUMNS : 1)
#define TURNS ((POINTS + APART - 1) / APART)

// `done` is the product of the earlier passes' radices, and `columns` counts those of all lines.
KERNEL RESIDENT(2) pass(LINE_PARAMETERS, ulong done, ulong columns) {
  local Z slots[COLUMNS * PITCH];
  const uint item = get_local_id(0);
  const INDEX first = (INDEX)get_group_id(0) * COLUMNS, gap = (INDEX)length / POINTS;
  const INDEX last = (INDEX)columns - 1, width = (INDEX)inner, span = (INDEX)done;
  const C scale = (C)1 / (C)divisor;
  from += from_start, to += to_start;

#if READS_ALONG
  UNROLLED for (uint s = 0; s < SHARE(POINTS * COLUMNS); s++) {
    uint e = item + s * GROUP, column = e / POINTS, point = e % POINTS;
    if (POINTS * COLUMNS % GROUP != 0 && column >= COLUMNS) continue;
    SLOT(column, point) =
        fetch(from + min(first + column, last) * (INDEX)given, point, POINTS, (INDEX)used, 1, SIGN);
  }
#else
  for (uint column = item % COLUMNS; column < COLUMNS; column += GROUP) {
    INDEX c = min(first + column, last), row = c / width, outer = row / gap, j = row - outer * gap;
    global const SOURCE *line = from + (INDEX)((outer * (INDEX)given - row) * width + c);
    Z held[TURNS];
    UNROLLED for (uint s = 0; s < TURNS; s++) {
      uint point = min(item / COLUMNS + s * APART, (uint)POINTS - 1);
      held[s] = fetch(line, j + point * gap, (INDEX)length, (INDEX)used, width, SIGN);
    }
#if TWIDDLES
    INDEX k = j % span;
    Z step = turn(APART < POINTS ? k * APART : 0, span * POINTS), root = step;
#endif
    UNROLLED for (uint s = 0; s < TURNS; s++) {
      uint point = item / COLUMNS + s * APART;
      if (POINTS % APART != 0 && point >= POINTS) continue;
#if TWIDDLES
      root = s % 4 ? times(root, step) : turn(k * point, span * POINTS);
      held[s] = times(held[s], root);
#endif
      SLOT(column, point) = held[s];
    }
  }
#endif
  SYNC();

  STAGES

#if WRITES_ALONG
  const INDEX room = min((INDEX)kept, (INDEX)POINTS);
  UNROLLED for (uint s = 0; s < SHARE(POINTS * COLUMNS); s++) {
    uint e = item + s * GROUP, column = e / POINTS, point = e % POINTS;
    if (column < COLUMNS && first + column <= last && point < room)
      to[(first + column) * room + point] = STORED(SLOT(column, point));
  }
#else
  for (uint column = item % COLUMNS; column < COLUMNS && first + column <= last; column += GROUP) {
    INDEX c = first + column, row = c / width, outer = row / gap, j = row - outer * gap;
    INDEX k = j % span, start = (j - k) * POINTS + k;
    global TARGET *line = to + (INDEX)((outer * (INDEX)kept - row) * width + c);
    UNROLLED for (uint s = 0; s < TURNS; s++) {
      uint point = item / COLUMNS + s * APART;
      INDEX n = start + point * span;
      if (point < POINTS && n < (INDEX)kept) line[n * width] = STORED(SLOT(column, point));
    }
  }
#endif
}
