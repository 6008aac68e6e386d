// A fused program with reductions, which all have the same lines. Items share the lines as they do
// in reduce.cl. BODY makes a PASS over the line for each reduction that needs an earlier one's
// result, and one more for any elements that need the last. Only the last pass stores elements, so
// they may be those that were loaded. LAST stores what there is one of for each line.
//
// An item takes a batch of PACKS at a time, and a pack has LANES neighbouring elements. A pass has
// its holes filled for each batch, and for EACH element. Where each item has only one batch, a pass
// finds what earlier ones have loaded, and the values that they have KEPT.

#if LANES > 1
#define WHOLE(type) JOIN(type, LANES)
#else
#define WHOLE(type) type
#endif
#define ROOM(type)                                                                                 \
  union {                                                                                          \
    WHOLE(type) whole;                                                                             \
    type at[LANES];                                                                                \
  }

#define ONCE(n) operand##n[0]
#define AT(n) held##n[k].at[lane]
#define PUT(n) new##n.at[lane]
#define KEPT(n) kept##n[k * LANES + lane]
#define DECLARE(n, type) ROOM(type) held##n[PACKS];
#define DECLARE_NEW(n, type) ROOM(type) new##n;
#define DECLARE_KEPT(n, type) type kept##n[PACKS * LANES];
#define LOAD(n, type) held##n[k].whole = *(global const WHOLE(type) *)(operand##n + PLACE_##n);
#define STORE(n, type) *(global WHOLE(type) *)(operand##n + PLACE_##n) = new##n.whole;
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

#if HELD
#define EACH_BATCH for (INDEX base = first + slot * LANES, once = 0; once < 1; once++)
#else
#define EACH_BATCH                                                                                 \
  _Pragma("unroll 1") for (INDEX base = first + slot * LANES; base < end;                          \
                           base += PACKS * LANES * width)
#endif

#define PASS(n)                                                                                    \
  BEFORE_##n EACH_BATCH {                                                                          \
    UNROLLED for (int k = 0; k < PACKS; k++) {                                                     \
      if (base + k * LANES * width < end) {                                                        \
        FIND(base + k * LANES * width)                                                             \
        LOADED_##n(LOAD)                                                                           \
      }                                                                                            \
    }                                                                                              \
    BEGIN_BATCH_##n UNROLLED for (int k = 0; k < PACKS; k++) {                                     \
      if (base + k * LANES * width < end) {                                                        \
        FIND(base + k * LANES * width)                                                             \
        STORED_##n(DECLARE_NEW)                                                                    \
            UNROLLED for (int lane = 0; lane < LANES; lane++){EACH_##n} STORED_##n(STORE)          \
      }                                                                                            \
    }                                                                                              \
    END_BATCH_##n                                                                                  \
  }

// SHARE joins the totals of a line's items, and gives the result to them all. TAKE joins the total
// that the OTHER item has offered.
#if GROUP == 1
#define SHARE(n)

#elif !COLUMNS && (defined(__GPU_PTX__) || defined(__NV_CL_C_VERSION))
// The first item of a line in each warp gathers the others' totals, through their registers.
#define FROM_LATER(type, other, total)                                                             \
  type other;                                                                                      \
  {                                                                                                \
    union {                                                                                        \
      uint words[2];                                                                               \
      type value;                                                                                  \
    } bits = {{0, 0}};                                                                             \
    bits.value = total;                                                                            \
    bits.words[0] = from_later(bits.words[0], reach);                                              \
    if (sizeof(type) > 4) bits.words[1] = from_later(bits.words[1], reach);                        \
    other = bits.value;                                                                            \
  }

INLINE uint from_later(uint word, uint reach) {
  uint other;
  __asm__ volatile("shfl.sync.down.b32 %0, %1, %2, 31, 0xffffffff;"
                   : "=r"(other)
                   : "r"(word), "r"(reach));
  return other;
}

#define OTHER (item - slot + reach)
#define SHARE(n)                                                                                   \
  _Pragma("unroll 1") for (uint reach = min(width, 32u) / 2; reach > 0; reach /= 2){               \
      SHUFFLE_##n} OFFER_##n barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                  \
  LEARN_##n _Pragma("unroll 1") for (uint reach = 32; reach < width; reach += 32) {                \
    TAKE_##n                                                                                       \
  }

#else
#define OTHER (item + reach * apart)
#define SHARE(n)                                                                                   \
  OFFER_##n _Pragma("unroll 1") for (uint reach = width / 2; reach > 0; reach /= 2) {              \
    SYNC();                                                                                        \
    if (slot < reach) {                                                                            \
      TAKE_##n OFFER_##n                                                                           \
    }                                                                                              \
  }                                                                                                \
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                             \
  LEARN_##n
#endif

KERNEL fused(PARAMETERS, global uchar *partials, ulong partials_start, ulong lines, ulong length,
             ulong parts, ulong chunk, ulong line_shift ACROSS_PARAMETERS ALONG_PARAMETERS) {
  const long across[] = {ACROSS_WORDS}, along[] = {ALONG_WORDS};
  uint shift = (uint)line_shift;
#if PARTS
  INDEX group = (INDEX)get_group_id(0);
  INDEX inner = COLUMNS ? (INDEX)((lines - 1) >> shift) + 1 : (INDEX)parts, outer = group / inner;
  INDEX block = COLUMNS ? group - outer * inner : outer,
        part = COLUMNS ? outer : group - outer * inner;
  INDEX first = part * (INDEX)chunk;
#else
  INDEX block = (INDEX)get_group_id(0), first = 0;
#endif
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
    OPEN ALL(MOVE) LOADED(DECLARE) KEEPS(DECLARE_KEPT) BODY;
    if (present && slot == 0) {
      LAST
    }
  }
}
