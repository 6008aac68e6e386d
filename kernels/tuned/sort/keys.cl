// What the sorting kernels share. They sort `rows` rows of `length` keys each, stably. KEY is the
// unsigned type of the elements' width, and POSITION one that can count a row.

#define TOP ((KEY)1 << (KEY_BITS - 1))
#define ALL_ONES ((KEY) ~(KEY)0)

// Keys in this form order as unsigned integers: -0 equals 0, and every NaN is the largest.
INLINE KEY ascending(KEY key) {
#if FLOAT
  KEY magnitude = key & ~TOP;
  return magnitude > KEY_INFINITY ? ALL_ONES
         : key & TOP              ? (KEY)(KEY_INFINITY - magnitude)
                                  : (KEY)(KEY_INFINITY + magnitude);
#else
  return BOOL ? key != 0 : key;
#endif
}

// `flip` has the bits to invert: the top one for signed integers, and then all for descending.
#define ORDERED(key) ((KEY)(ascending(key) ^ (KEY)flip))
// A key that no other comes after.
#define LAST_KEY (FLOAT && flip ? (KEY)(TOP | KEY_INFINITY) : (KEY)~flip)

// The bits of `mode`, as lua/gpu/array/sort/launches.lua sets them.
#define WRITES_VALUES (!POSITIONS || (mode & 1))
#define WRITES_LONGS (mode & 2) // the positions are the result, and no later launch's `given`
#define READS_GIVEN (mode & 4)  // or else a key's position is its place in the row
#define READS_ACROSS (mode & 8) // rows lie closer together than a row's keys do
#define WRITES_ACROSS (mode & 16)

// `given` is dense. The walk has the rows of `keys`, and then those of `values` and `positions`,
// which take the first `keep` of each row. A kernel's own parameters follow.
#define ROWS                                                                                       \
  global KEY *values, ulong values_start, global POSITION *positions, ulong positions_start,       \
      global const KEY *keys, ulong keys_start, global const POSITION *given, ulong given_start,   \
      ulong rows, ulong length, ulong keep, long from_step, long to_step, ulong flip,              \
      ulong mode ROW_PARAMETERS

// Declares `from` and `to`, where a row starts on each side.
#define FIND_ROW(row)                                                                              \
  const long walk[] = {ROW_WORDS};                                                                 \
  OFFSET places[2] = {0, 0};                                                                       \
  LOCATE(walk, ROW_RANK, 2, row, places)                                                           \
  long from = keys_start + places[0], to = places[1]

#define POSITION_OF(row, i) (READS_GIVEN ? given[(row)*length + (i)] : (POSITION)(i) + 1)

#define PUT_POSITION(place, position)                                                              \
  do {                                                                                             \
    POSITION found = position;                                                                     \
    if (WRITES_LONGS)                                                                              \
      ((global long *)positions)[place] = found;                                                   \
    else                                                                                           \
      positions[place] = found;                                                                    \
  } while (0)

// Stores key `i` of the sorted row that starts at `to`.
#define PUT(i, key, position)                                                                      \
  do {                                                                                             \
    if ((i) < keep) {                                                                              \
      long place = to + (long)(i)*to_step;                                                         \
      if (WRITES_VALUES) values[values_start + place] = key;                                       \
      if (POSITIONS) PUT_POSITION(place, position);                                                \
    }                                                                                              \
  } while (0)
