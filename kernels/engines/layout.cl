// Finding an element of a view. A walk is a list of words: the lengths of its dimensions, the
// fastest first, and then as many strides for each operand. Its rank is compiled in, and its words
// are the kernel's arguments.
#if NARROW
#define INDEX uint
#define OFFSET int
#else
#define INDEX ulong
#define OFFSET long
#endif

// Adds to each of `places` where that operand has element `i`. A macro needs no address of the
// walk, so that stays among the arguments.
#define LOCATE(walk, rank, operands, i, places)                                                    \
  {                                                                                                \
    INDEX rest = (INDEX)(i);                                                                       \
    _Pragma("unroll") for (int d = 0; d < rank; d++) {                                             \
      INDEX outer = d + 1 < rank ? rest / (INDEX)walk[d] : 0;                                      \
      _Pragma("unroll") for (int n = 0; n < operands; n++) places[n] +=                            \
          (OFFSET)(rest - outer * (INDEX)walk[d]) * (OFFSET)walk[(n + 1) * rank + d];              \
      rest = outer;                                                                                \
    }                                                                                              \
  }

// For an engine with one input: where that has element `i`. With a rank of 0 it is dense.
#if WALK_RANK
long place_of(ulong i WALK_PARAMETERS) {
  const long walk[] = {WALK_WORDS};
  OFFSET places[1] = {0};
  LOCATE(walk, WALK_RANK, 1, i, places)
  return places[0];
}
#define PLACE(i) place_of(i, WALK_WORDS)
#else
#define PLACE(i) (i)
#endif
