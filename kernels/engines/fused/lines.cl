// A fused program with reductions, which all have the same lines. Items share the lines as they do
// in reduce.cl. BODY makes a PASS over the line for each reduction that needs an earlier one's
// result, and one more for any elements that need the last. Only the last pass stores elements, so
// they may be those that were loaded. LAST stores what there is one of for each line.
//
// A pass has its holes filled for each batch of elements, and for EACH element. If a line is HELD,
// each item has one batch, and keeps it from the first pass on.

#define ONCE(n) operand##n[0]
#define AT(n) held##n[k]
#define PUT(n) operand##n[PLACE_##n]
#define DECLARE(n, type) type held##n[BATCH];
#define LOAD(n, type) held##n[k] = PUT(n);
#define MOVE(n, type) operand##n += places[n - 1];
#define PART_PLACE (COLUMNS ? part * lines + line : line * parts + part)

#define FIND(position)                                                                             \
  const INDEX i = (position);                                                                      \
  OFFSET at[OPERANDS] = {0};                                                                       \
  LOCATE(along, ALONG_RANK, OPERANDS, i, at)

// Float sums carry what each addition rounded away into the next, as Kahan's do.
#define ADD(type, total, more, lost)                                                               \
  {                                                                                                \
    type added = more - lost, sum = total + added;                                                 \
    lost = isfinite(sum) ? (sum - total) - added : 0;                                              \
    total = sum;                                                                                   \
  }

#if GROUP > 1
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

#define PASS(n)                                                                                    \
  BEFORE_##n _Pragma("unroll 1") for (INDEX base = first + slot; base < end;                       \
                                      base += BATCH * width) {                                     \
    if (!HELD || n == 1) {                                                                         \
      UNROLLED for (int k = 0; k < BATCH; k++) {                                                   \
        if (base + k * width < end) {                                                              \
          FIND(base + k * width)                                                                   \
          LOADED(LOAD)                                                                             \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
    BEGIN_BATCH_##n UNROLLED for (int k = 0; k < BATCH; k++) {                                     \
      if (base + k * width < end) {                                                                \
        FIND(base + k * width)                                                                     \
        EACH_##n                                                                                   \
      }                                                                                            \
    }                                                                                              \
    END_BATCH_##n                                                                                  \
  }

// Joins the totals of a line's items, and gives the result to them all.
#if GROUP > 1
#define SHARE(n)                                                                                   \
  OFFER_##n _Pragma("unroll 1") for (uint reach = width / 2; reach > 0; reach /= 2) {              \
    SYNC();                                                                                        \
    if (slot < reach) {                                                                            \
      TAKE_##n OFFER_##n                                                                           \
    }                                                                                              \
  }                                                                                                \
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                             \
  LEARN_##n
#else
#define SHARE(n)
#endif

KERNEL fused(PARAMETERS, global uchar *partials, ulong partials_start, ulong lines, ulong length,
             ulong parts, ulong chunk, ulong line_shift ACROSS_PARAMETERS ALONG_PARAMETERS) {
  const long across[] = {ACROSS_WORDS}, along[] = {ALONG_WORDS};
  uint shift = (uint)line_shift;
  INDEX group = (INDEX)get_group_id(0);
  INDEX inner = COLUMNS ? (INDEX)((lines - 1) >> shift) + 1 : (INDEX)parts, outer = group / inner;
  INDEX block = COLUMNS ? group - outer * inner : outer,
        part = COLUMNS ? outer : group - outer * inner;
  INDEX first = part * (INDEX)chunk;
#if GROUP > 1
  SHARED
  uint item = get_local_id(0), width = GROUP >> shift, apart = COLUMNS ? 1u << shift : 1;
  uint slot = COLUMNS ? item >> shift : item & (width - 1);
  INDEX line = (block << shift) + (COLUMNS ? item & (apart - 1) : item >> (8 - shift));
  {
#else
  const uint width = 1, slot = 0;
  for (INDEX line = block << shift; line < min(lines, (ulong)(block + 1) << shift); line++) {
#endif
    bool present = line < (INDEX)lines;
    INDEX end = present ? (INDEX)min(length, first + chunk) : 0;
    OFFSET places[OPERANDS] = {0};
    LOCATE(across, ACROSS_RANK, OPERANDS, present ? line : 0, places)
    OPEN ALL(MOVE) LOADED(DECLARE) BODY;
    if (present && slot == 0) {
      LAST
    }
  }
}
