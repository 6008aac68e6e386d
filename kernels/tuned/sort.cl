// One pass of a stable radix sort, on the byte at `shift`. `count_digits` fills
// counts[digit][group]; the host makes their running sums; `scatter` moves each key, and with
// POSITIONS its position. KEY is the unsigned type of the elements' width.

#define STRETCH (GROUP * STEPS)
#define TOP ((KEY)1 << (KEY_BITS - 1))

// Keys in this form order as unsigned integers: -0 equals 0, and every NaN is last.
KEY ordered(KEY key) {
#if FLOAT
  KEY magnitude = key & ~TOP;
  return magnitude > KEY_INFINITY ? (KEY) ~(KEY)0
         : key & TOP              ? (KEY)(TOP - magnitude)
                                  : (KEY)(TOP + magnitude);
#else
  return SIGNED ? key ^ TOP : BOOL ? key != 0 : key;
#endif
}

#define LAST_KEY (FLOAT || SIGNED ? (KEY)~TOP : (KEY) ~(KEY)0)
#define DIGIT(key, shift) ((uint)(ordered(key) >> (shift)) & 255)

// A GPU's group takes its stretch in tiles, in each of which an item has RUN keys.
#define RUN ((POSITIONS ? 8 : 16) / (KEY_BITS == 64 ? 2 : 1))
#define TILE (GROUP * RUN)

KERNEL count_digits(global uint *counts, ulong counts_start, global const KEY *keys,
                    ulong keys_start, ulong count, ulong shift) {
  local uint bins[256];
  uint item = get_local_id(0);
  ulong first = get_group_id(0) * STRETCH;
  uint valid = min(count - first, (ulong)STRETCH);
  keys += keys_start + first;
  for (uint digit = item; digit < 256; digit += GROUP) bins[digit] = 0;
#if GROUP == 1
  for (uint i = 0; i < valid; i++) bins[DIGIT(keys[i], (uint)shift)]++;
#else
  SYNC();
  uint i = item;
  for (; i + (RUN - 1) * GROUP < valid; i += TILE) {
    KEY own[RUN];
#pragma unroll
    for (uint k = 0; k < RUN; k++) own[k] = (keys + i)[k * GROUP];
#pragma unroll
    for (uint k = 0; k < RUN; k++) atomic_inc(&bins[DIGIT(own[k], (uint)shift)]);
  }
  for (; i < valid; i += GROUP) atomic_inc(&bins[DIGIT(keys[i], (uint)shift)]);
  SYNC();
#endif
  for (uint digit = item; digit < 256; digit += GROUP)
    counts[digit * get_num_groups(0) + get_group_id(0)] = bins[digit];
}

// Where this group's first key with the digit goes.
long destination(global const long *sums, uint digit) {
  ulong i = digit * get_num_groups(0) + get_group_id(0);
  return i > 0 ? sums[i - 1] : 0;
}

// The first pass has no positions to read: they are the keys' own.
#define POSITION(i) (shift > 0 ? positions[first + (i)] : (long)(first + (i)) + 1)

#define OPERANDS                                                                                   \
  global KEY *sorted, ulong sorted_start, global const KEY *keys, ulong keys_start,                \
      global long *moved, ulong moved_start, global const long *positions, ulong positions_start,  \
      global const long *sums, ulong sums_start, ulong count, ulong shift

#if GROUP == 1
KERNEL scatter(OPERANDS) {
  long targets[256];
  ulong first = get_group_id(0) * STRETCH;
  uint valid = min(count - first, (ulong)STRETCH);
  keys += keys_start + first;
  sorted += sorted_start;
  for (uint digit = 0; digit < 256; digit++) targets[digit] = destination(sums, digit);
  for (uint i = 0; i < valid; i++) {
    long to = targets[DIGIT(keys[i], (uint)shift)]++;
    sorted[to] = keys[i];
    if (POSITIONS) moved[to] = POSITION(i);
  }
}
#else
// Each tile is sorted in local memory first, so that equal digits leave together. `order_tile` does
// that, with LAST_KEY in place of the keys past `valid`. It leaves key i of the order at SLOT(i),
// and the place that it came from in `origins`. Each item stands for one digit, whose keys in the
// tile go to `*next` and on: it moves that past them, and makes targets[digit] + i their place.
#if defined(__GPU_PTX__) || defined(__NV_CL_C_VERSION)
#define SLOT(i) (i)
#define WARPS (GROUP / 32)

typedef struct {
  long targets[256];
  KEY tile[TILE];
  uint counters[WARPS][256], totals[WARPS];
  ushort origins[POSITIONS ? TILE : 1];
} workspace;

#define SYNC_WARP() __asm__ volatile("bar.warp.sync 0xffffffff;" : : : "memory")

// The lanes of the warp in which `flag` is 0 or not, as it is in this one.
INLINE uint voting_alike(uint flag) {
  uint lanes;
  __asm__ volatile("{ .reg .pred raised; setp.ne.u32 raised, %1, 0;"
                   "vote.sync.ballot.b32 %0, raised, 0xffffffff; @!raised not.b32 %0, %0; }"
                   : "=r"(lanes)
                   : "r"(flag));
  return lanes;
}

// The lanes of the warp that have the same digit. Votes cost the same for any digits, and work on
// cards that lack `match`.
INLINE uint peers_of(uint digit) {
  uint peers = ~0u;
#pragma unroll
  for (uint bit = 1; bit < 256; bit *= 2) peers &= voting_alike(digit & bit);
  return peers;
}

// The sum of `value` over this lane and the earlier ones.
INLINE uint scan_warp(uint value, uint lane) {
#pragma unroll
  for (uint distance = 1; distance < 32; distance *= 2) {
    uint other;
    __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;"
                     : "=r"(other)
                     : "r"(value), "r"(distance));
    if (lane >= distance) value += other;
  }
  return value;
}

// Each warp ranks a part of the tile, 32 neighbouring keys at a time, against its own counters.
INLINE void order_tile(local workspace *space, global const KEY *keys, uint valid, uint shift,
                       long *next) {
  uint item = get_local_id(0), lane = item % 32, warp = item / 32, origin = warp * 32 * RUN + lane;
  local uint *counters = space->counters[warp];
  KEY own[RUN];
  uint marks[RUN]; // the rank in the warp, then the digit
#pragma unroll
  for (uint k = 0; k < RUN; k++)
    own[k] = (int)(32 * k) < (int)(valid - origin) ? (keys + origin)[32 * k] : LAST_KEY;
#pragma unroll
  for (uint n = 0; n < 256; n += 32) counters[n + lane] = 0;
#pragma unroll
  for (uint k = 0; k < RUN; k++) {
    uint digit = DIGIT(own[k], shift), peers = peers_of(digit);
    SYNC_WARP();
    uint rank = counters[digit] + popcount(peers & ((1u << lane) - 1));
    SYNC_WARP();
    if (peers <= (2u << lane) - 1) counters[digit] = rank + 1;
    // As rank << 8 | digit, which the compiler would keep in two registers.
    __asm__("prmt.b32 %0, %1, %2, 0x6540;" : "=r"(marks[k]) : "r"(digit), "r"(rank));
  }
  SYNC();

  uint earlier[WARPS], total = 0;
#pragma unroll
  for (uint w = 0; w < WARPS; w++) {
    earlier[w] = total;
    total += space->counters[w][item];
  }
  uint start = scan_warp(total, lane) - total;
  if (lane == 31) space->totals[warp] = start + total;
  SYNC();
#pragma unroll
  for (uint w = 0; w < WARPS - 1; w++) start += w < warp ? space->totals[w] : 0;
#pragma unroll
  for (uint w = 0; w < WARPS; w++) space->counters[w][item] = start + earlier[w];
  space->targets[item] = *next - start;
  *next += total;
  SYNC();

#pragma unroll
  for (uint k = 0; k < RUN; k++) {
    uint place = counters[marks[k] & 255] + (marks[k] >> 8);
    space->tile[place] = own[k];
    if (POSITIONS) space->origins[place] = origin + 32 * k;
  }
  SYNC();
}
#else
#define SLOT(i) PADDED(i)

typedef struct {
  long targets[256];
  KEY tile[PADDED(TILE)];
  uint counters[PADDED(8 * GROUP)], shared[GROUP + GROUP / 16 + 1], lower_total;
  ushort starts[256], ends[256], origins[POSITIONS ? PADDED(TILE) : 1];
} workspace;

// Four bits at a time. Each item counts its own run of keys; two 16-bit counters, for n and n + 8,
// share a word.
INLINE void order_tile(local workspace *space, global const KEY *keys, uint valid, uint shift,
                       long *next) {
  uint item = get_local_id(0);
  local KEY *tile = space->tile;
  local uint *counters = space->counters;
  SYNC(); // the last tile may still be leaving
  space->starts[item] = space->ends[item] = 0;
#pragma unroll
  for (uint k = 0; k < RUN; k++)
    tile[PADDED(k * GROUP + item)] = k * GROUP + item < valid ? keys[k * GROUP + item] : LAST_KEY;

#pragma unroll
  for (uint round = 0; round < 2; round++) {
    KEY own[RUN];
    uint marks[RUN], origin[RUN]; // a mark is the rank among the item's own, then the nibble
    SYNC();
#pragma unroll
    for (uint n = 0; n < 8; n++) counters[PADDED(n * GROUP + item)] = 0;
#pragma unroll
    for (uint k = 0; k < RUN; k++) {
      own[k] = tile[PADDED(item * RUN + k)];
      if (POSITIONS)
        origin[k] = round > 0 ? space->origins[PADDED(item * RUN + k)] : item * RUN + k;
      uint nibble = DIGIT(own[k], shift + 4 * round) & 15, half_word = (nibble & 8) * 2;
      uint word = counters[PADDED((nibble & 7) * GROUP + item)];
      counters[PADDED((nibble & 7) * GROUP + item)] = word + (1 << half_word);
      marks[k] = (word >> half_word & 0xffff) << 4 | nibble;
    }
    SYNC();
    uint words[8], sum = 0;
#pragma unroll
    for (uint n = 0; n < 8; n++) {
      words[n] = sum;
      sum += counters[PADDED(item * 8 + n)];
    }
    uint before = scan_group(sum, space->shared);
#pragma unroll
    for (uint n = 0; n < 8; n++) counters[PADDED(item * 8 + n)] = before + words[n];
    if (item == GROUP - 1) space->lower_total = (before + sum) << 16;
    SYNC();
    uint upper_start = space->lower_total;
#pragma unroll
    for (uint k = 0; k < RUN; k++) {
      uint word = counters[PADDED((marks[k] & 7) * GROUP + item)] + upper_start;
      uint place = (word >> (marks[k] & 8) * 2 & 0xffff) + (marks[k] >> 4);
      tile[PADDED(place)] = own[k];
      if (POSITIONS) space->origins[PADDED(place)] = origin[k];
    }
  }
  SYNC();

#pragma unroll
  for (uint k = 0; k < RUN; k++) {
    uint i = k * GROUP + item, digit = DIGIT(tile[PADDED(i)], shift);
    uint previous = i > 0 ? DIGIT(tile[PADDED(i - 1)], shift) : digit;
    if (digit != previous) space->starts[digit] = space->ends[previous] = i;
    if (i == TILE - 1) space->ends[digit] = TILE;
  }
  SYNC();
  space->targets[item] = *next - space->starts[item];
  *next += space->ends[item] - space->starts[item];
  SYNC();
}
#endif

#define MOVE(offset)                                                                               \
  do {                                                                                             \
    KEY key = space.tile[SLOT(item + offset)];                                                     \
    long to = space.targets[DIGIT(key, (uint)shift)];                                              \
    (sorted + to)[offset] = key;                                                                   \
    if (POSITIONS) (moved + to)[offset] = POSITION(space.origins[SLOT(item + offset)]);            \
  } while (0)

KERNEL RESIDENT(4) scatter(OPERANDS) {
  local workspace space;
  uint item = get_local_id(0);
  long next = destination(sums, item);
  sorted += sorted_start + item;
  if (POSITIONS) moved += item;
  ulong first = get_group_id(0) * STRETCH;
  for (uint left = min(count - first, (ulong)STRETCH); left > 0; first += TILE) {
    uint valid = min(left, (uint)TILE);
    left -= valid;
    order_tile(&space, keys + keys_start + first, valid, shift, &next);
    if (valid == TILE) {
#pragma unroll
      for (uint k = 0; k < RUN; k++) MOVE(k * GROUP);
    } else {
#pragma unroll 1
      for (uint offset = 0; offset + item < valid; offset += GROUP) MOVE(offset);
    }
  }
}
#endif
