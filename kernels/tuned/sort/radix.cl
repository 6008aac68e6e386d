// One pass of a stable radix sort of dense rows, on the byte at `shift`. A row is cut into `parts`
// stretches. `count_digits` fills counts[row][part][digit], `sum_counts` makes their running sums
// over the parts, and `scatter` moves each key, and with POSITIONS its position.

#define STRETCH (GROUP * STEPS)
#define DIGIT(key, shift) (((uint)(ascending(key) >> (shift)) ^ (uint)((KEY)flip >> (shift))) & 255)

#if defined(__GPU_PTX__) || defined(__NV_CL_C_VERSION)
#define BY_WARP 1
#else
#define BY_WARP 0
#endif

// A GPU's group takes its stretch in tiles, in each of which an item has RUN keys.
#define RUN (BY_WARP ? STEPS : KEY_BITS == 64 ? (POSITIONS ? 4 : 6) : (POSITIONS ? 8 : 16))
#define TILE (GROUP * RUN)

// Declares the group's `row`, and the `first` key of its stretch.
#define FIND_STRETCH()                                                                             \
  uint group = get_group_id(0), row = group / (uint)parts, part = group - row * (uint)parts;       \
  ulong first = (ulong)part * STRETCH

KERNEL count_digits(global POSITION *counts, ulong counts_start, global const KEY *keys,
                    ulong keys_start, ulong length, ulong parts, ulong flip, ulong shift) {
  local uint bins[256];
  uint item = get_local_id(0);
  FIND_STRETCH();
  uint valid = min(length - first, (ulong)STRETCH);
  keys += keys_start + row * length + first;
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
    counts[(ulong)group * 256 + digit] = bins[digit];
}

// A group takes a band of `width` parts of a row. It replaces each count with the sum of those
// before it in the band, and writes the band's totals. If the band is the whole row, it writes
// where each digit starts instead.
KERNEL sum_counts(global POSITION *totals, ulong totals_start, global POSITION *counts,
                  ulong counts_start, ulong parts, ulong width, ulong bands) {
  uint group = get_group_id(0), first = group % (uint)bands * width;
  uint count = min(width, parts - first);
  counts += (group / (uint)bands * parts + first) * 256, totals += (ulong)group * 256;
#if GROUP == 1
  for (uint digit = 0; digit < 256; digit++) totals[digit] = 0;
  for (uint i = 0; i < count * 256; i++) {
    POSITION own = counts[i];
    counts[i] = totals[i % 256], totals[i % 256] += own;
  }
  POSITION start = 0;
  for (uint digit = 0; bands == 1 && digit < 256; digit++) {
    POSITION own = totals[digit];
    totals[digit] = start, start += own;
  }
#else
  local POSITION shared[GROUP + GROUP / 16 + 1];
  POSITION sum = 0;
  counts += get_local_id(0);
  for (uint i = 0; i < count; i += 16) {
    POSITION own[16];
#pragma unroll
    for (uint k = 0; k < 16; k++) own[k] = i + k < count ? counts[(i + k) * 256] : 0;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
      if (i + k < count) counts[(i + k) * 256] = sum;
      sum += own[k];
    }
  }
  POSITION start = scan_group(sum, shared);
  totals[get_local_id(0)] = bands == 1 ? start : sum;
#endif
}

// The counts come in up to three levels. `fine` has running sums for each part, and `coarse` for
// each band of 2^`band_bits` parts. `top` has `tops` entries for each row: either where each digit
// starts, or if there are several, totals that the group adds up itself. `levels` counts those
// below the top.
#define OPERANDS                                                                                   \
  global KEY *values, ulong values_start, global POSITION *positions, ulong positions_start,       \
      global const KEY *keys, ulong keys_start, global const POSITION *given, ulong given_start,   \
      global const POSITION *top, ulong top_start, global const POSITION *fine, ulong fine_start,  \
      global const POSITION *coarse, ulong coarse_start, ulong levels, ulong band_bits,            \
      ulong bands, ulong tops, ulong length, ulong parts, ulong flip, ulong shift, ulong mode

// How many of the row's keys with a digit come before this part, by the levels below the top.
#define SUMMED(digit)                                                                              \
  ((levels > 0 ? fine[(ulong)group * 256 + digit] : 0) +                                           \
   (levels > 1 ? coarse[(row * bands + (part >> band_bits)) * 256 + digit] : 0))

#if GROUP == 1
KERNEL scatter(OPERANDS) {
  long targets[256];
  FIND_STRETCH();
  uint valid = min(length - first, (ulong)STRETCH);
  keys += keys_start + row * length + first, values += values_start;
  for (uint digit = 0; digit < 256; digit++)
    targets[digit] = row * length + top[(ulong)row * 256 + digit] + SUMMED(digit);
  for (uint i = 0; i < valid; i++) {
    KEY key = keys[i];
    long to = targets[DIGIT(key, (uint)shift)]++;
    if (WRITES_VALUES) values[to] = key;
    if (POSITIONS) PUT_POSITION(to, POSITION_OF(row, first + i));
  }
}
#else
// Each tile is sorted in local memory first, so that equal digits leave together. `order_tile` does
// that, with LAST_KEY in place of the keys past `valid`. It leaves key i of the order at SLOT(i),
// and the place that it came from in `origins`. Each item stands for one digit, whose keys in the
// tile go to `*next` and on: it moves that past them, and makes targets[digit] + i their place.
#if BY_WARP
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
                       KEY flip, long *next) {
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
  POSITION shared[GROUP + GROUP / 16 + 1];
  uint counters[PADDED(8 * GROUP)], lower_total;
  ushort starts[256], ends[256], origins[POSITIONS ? PADDED(TILE) : 1];
} workspace;

// Four bits at a time. Each item counts its own run of keys; two 16-bit counters, for n and n + 8,
// share a word.
INLINE void order_tile(local workspace *space, global const KEY *keys, uint valid, uint shift,
                       KEY flip, long *next) {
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

#define MOVE(offset, position)                                                                     \
  do {                                                                                             \
    KEY key = space.tile[SLOT(item + offset)];                                                     \
    long to = space.targets[DIGIT(key, (uint)shift)];                                              \
    if (WRITES_VALUES) (values + to)[offset] = key;                                                \
    if (POSITIONS) PUT_POSITION(to + item + offset, position);                                     \
  } while (0)
#define POSITION_AT(offset) POSITION_OF(row, first + space.origins[SLOT(item + offset)])

KERNEL RESIDENT(4) scatter(OPERANDS) {
  local workspace space;
  local POSITION shared[GROUP + GROUP / 16 + 1];
  uint item = get_local_id(0);
  FIND_STRETCH();
  top += row * tops * 256 + item;
  long next = row * length + SUMMED(item);
  if (tops == 1) {
    next += top[0];
  } else {
    uint own = levels > 0 ? part >> band_bits : part;
    POSITION total = 0;
#pragma unroll 8
    for (uint i = 0; i < (uint)tops; i++) {
      next += i == own ? total : 0;
      total += top[i * 256];
    }
    next += scan_group(total, shared);
  }
  values += values_start + item;
  keys += keys_start + row * length;
  for (uint left = min(length - first, (ulong)STRETCH); left > 0; first += TILE) {
    uint valid = min(left, (uint)TILE);
    left -= valid;
    order_tile(&space, keys + first, valid, shift, flip, &next);
    if (valid == TILE) {
      POSITION moved[RUN]; // all are asked for before the first is stored, so the reads overlap
#pragma unroll
      for (uint k = 0; POSITIONS && k < RUN; k++) moved[k] = POSITION_AT(k * GROUP);
#pragma unroll
      for (uint k = 0; k < RUN; k++) MOVE(k * GROUP, moved[k]);
    } else {
#pragma unroll 1
      for (uint offset = 0; offset + item < valid; offset += GROUP)
        MOVE(offset, POSITION_AT(offset));
    }
  }
}
#endif
