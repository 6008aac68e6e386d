// Reading and writing the lines of a dense [outer][length][inner] buffer, and the roots of unity.
// C is the real type that is computed in. An inverse transform is a forward one between two
// conjugations, so every root here turns clockwise.

// What LOAD and STORE can be. A HALF line has the first half of a real line's transform.
#define WHOLE 0
#define REAL 1
#define HALF 2
#define NOTHING 3

#if LOAD == REAL
#define SOURCE C
#else
#define SOURCE Z
#endif
#if STORE == REAL
#define TARGET C
#define STORED(z) ((z).x * scale)
#else
#define TARGET Z
#define STORED(z) (Z)((z).x * scale, (z).y * (conjugates & 2 ? -scale : scale))
#endif

// A transform has `length` points. A source's line has `given` elements, and with PADS is 0 after
// `used` of those. A target's has `kept`. Bit 0 of `conjugates` is for the source, and bit 1 for
// the target.
#define LINE_PARAMETERS                                                                            \
  global TARGET *to, ulong to_start, global const SOURCE *from, ulong from_start, ulong length,    \
      ulong given, ulong used, ulong kept, ulong inner, ulong conjugates, ulong divisor

#define SIGN ((C)(conjugates & 1 ? -1 : 1))

// The root exp(-2 pi i k / n), for k up to n. Whole quarter turns come off in integers, so the
// series needs few terms, and a large n loses no digits.
INLINE Z turn(INDEX k, INDEX n) {
  C share = (C)1 / (C)n;
  INDEX quarters = (INDEX)(int)((C)k * (4 * share) + (C)0.5f);
#if BITS == 64
  C angle = (C)(OFFSET)(4 * k - quarters * n) * (share * 1.57079632679489661923);
#else
  C angle = (C)(OFFSET)(4 * k - quarters * n) * (share * 1.57079632679489661923f);
#endif
  C square = angle * angle, sine = 1, cosine = 1;
#pragma unroll
  for (int term = BITS == 64 ? 16 : 8; term > 0; term -= 2) {
    sine = 1 - sine * (square * ((C)1 / (C)(term * (term + 1))));
    cosine = 1 - cosine * (square * ((C)1 / (C)(term * (term - 1))));
  }
  sine *= angle;
  Z root = quarters & 1 ? (Z)(-sine, -cosine) : (Z)(cosine, -sine);
  return quarters & 2 ? -root : root;
}

// Point `n` of the line that starts at `line`. It has no branch, so that many loads can be under
// way.
INLINE Z fetch(global const SOURCE *line, INDEX n, INDEX length, INDEX used, INDEX inner, C sign) {
#if LOAD == HALF
  int is_real = n == 0 || 2 * n == length;
  sign = 2 * n > length ? -sign : sign;
  n = min(n, length - n);
#endif
  SOURCE loaded = line[(PADS ? min(n, used - 1) : n) * inner];
#if LOAD == REAL
  C re = loaded, im = 0;
#elif LOAD == HALF
  C re = loaded.x, im = is_real ? 0 : sign * loaded.y;
#else
  C re = loaded.x, im = sign * loaded.y;
#endif
  return (Z)(PADS && n >= used ? 0 : re, PADS && n >= used ? 0 : im);
}
