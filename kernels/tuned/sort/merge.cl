// A merge sort. `sort_tiles` sorts stretches of up to TILE keys, which is all that short rows need.
// The other two kernels join the sorted stretches, of `width` keys, of dense rows.

#define TILE (GROUP * STEPS)

#if GROUP > 1
// The item's `valid` keys, from key `skipped` on, of the merger of tile[a .. middle) with
// tile[middle .. end), and the places that they have in the tile. It reads up to STEPS past `end`.
// STEPS is odd, which keeps neighbouring items on different banks.
#define MERGE(a, middle, end, skipped, own, sources)                                               \
  do {                                                                                             \
    uint both = a + middle + skipped; /* the sum of the places in the two */                       \
    uint i = max(both, a + end) - end, high = min(a + skipped, middle);                            \
    while (i < high) {                                                                             \
      uint probe = (i + high) / 2;                                                                 \
      bool passed = ORDERED(tile[probe]) <= ORDERED(tile[both - 1 - probe]);                       \
      i = passed ? probe + 1 : i, high = passed ? high : probe;                                    \
    }                                                                                              \
    uint j = both - i;                                                                             \
    KEY left = tile[i], right = tile[j], left_order = ORDERED(left), right_order = ORDERED(right); \
    _Pragma("unroll") for (int k = 0; k < STEPS; k++) {                                            \
      bool is_left = i < middle && (j >= end || left_order <= right_order);                        \
      own[k] = is_left ? left : right, sources[k] = is_left ? i : j;                               \
      KEY next = tile[sources[k] + 1], next_order = ORDERED(next);                                 \
      i += is_left, j += !is_left;                                                                 \
      left = is_left ? next : left, left_order = is_left ? next_order : left_order;                \
      right = is_left ? right : next, right_order = is_left ? right_order : next_order;            \
    }                                                                                              \
  } while (0)
#endif

#if WITH_SORT_TILES && GROUP == 1
// Below this, comparing every pair in vectors is faster than counting digits.
#define FEW_KEYS (KEY_BITS == 8 ? 64 : 256)
#define KEYS JOIN(KEY, 16)
#define AS_KEYS JOIN(as_, KEYS)

KERNEL sort_tiles(ROWS, ulong together, ulong packs) {
  KEY tile[TILE], orders[TILE];
  ushort sides[2][TILE];
  uint count = length;
  ulong first_row = get_group_id(0) * together;
  for (ulong row = first_row; row < min(rows, first_row + together); row++) {
    FIND_ROW(row);
    for (uint i = 0; i < count; i++) tile[i] = keys[from + i * from_step];
    for (uint i = 0; i < count; i++) orders[i] = ORDERED(tile[i]), sides[0][i] = i;
    uint side = 0;
    for (uint i = 0; count <= FEW_KEYS && i < count; i += 16) {
      KEYS own = vload16(0, orders + i), ranks = 0;
      KEYS lanes = (KEYS)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
      uint end = min(i + 16, count); // a comparison of vectors gives -1 for true
      for (uint j = 0; j < i; j++) ranks -= AS_KEYS(orders[j] <= own);
      for (uint j = i; j < end; j++)
        ranks -= AS_KEYS((orders[j] < own) | ((orders[j] == own) & ((KEY)(j - i) < lanes)));
      for (uint j = end; j < count; j++) ranks -= AS_KEYS(orders[j] < own);
      KEY places[16];
      vstore16(ranks, 0, places);
      for (uint j = i; j < end; j++) sides[0][places[j - i]] = j;
    }
    for (uint shift = 0; count > FEW_KEYS && shift < KEY_BITS; shift += 8) {
      uint starts[256] = {0};
      for (uint i = 0; i < count; i++) starts[orders[i] >> shift & 255]++;
      if (starts[orders[0] >> shift & 255] == count) continue;
      for (uint digit = 0, sum = 0; digit < 256; digit++) {
        uint own = starts[digit];
        starts[digit] = sum, sum += own;
      }
      for (uint i = 0; i < count; i++) {
        uint origin = sides[side][i];
        sides[!side][starts[orders[origin] >> shift & 255]++] = origin;
      }
      side = !side;
    }
    for (uint i = 0; i < keep; i++) PUT(i, tile[sides[side][i]], POSITION_OF(row, sides[side][i]));
  }
}

#elif WITH_SORT_TILES
// Declares the row `r` and the column `c` of the group's key `i`, in the order of memory.
#if ALONE
#define SPLIT(i, across) uint r = 0, c = i
#else
#define SPLIT(i, across)                                                                           \
  uint divisor = across ? here : count, major = (i) / divisor, minor = (i)-major * divisor;        \
  uint r = across ? minor : major, c = across ? major : minor
#endif

// A group takes one stretch of each of `together` rows, which is 1 with ALONE. An item ranks STEPS
// keys of a row, and then merges as many in each round.
KERNEL RESIDENT(STEPS <= 9 ? 4 : POSITIONS ? 2 : 3) sort_tiles(ROWS, ulong together, ulong packs) {
  local KEY tile[TILE + STEPS + 1];
  local ushort origins[POSITIONS ? TILE + STEPS : 1];
  uint item = get_local_id(0), group = get_group_id(0);
  ulong first_row = group % (uint)packs * together, first = (ulong)(group / (uint)packs) * TILE;
  uint count = min(length - first, (ulong)TILE), here = ALONE ? 1 : min(rows - first_row, together);
  KEY own[STEPS];
  uint sources[STEPS];
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    SPLIT(min(k * GROUP + item, here * count - 1), READS_ACROSS);
    FIND_ROW(first_row + r);
    own[k] = keys[from + (long)(first + c) * from_step], sources[k] = r * count + c;
  }
#pragma unroll
  for (int k = 0; k < STEPS; k++)
    if (k * GROUP + item < here * count) tile[sources[k]] = own[k];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // `values` may be `keys`

  uint lanes = (count + STEPS - 1) / STEPS, lane = item % lanes, base = item / lanes * count;
  uint start = base + lane * STEPS;
  uint valid = item < here * lanes ? min(count - lane * STEPS, (uint)STEPS) : 0;
  KEY orders[STEPS];
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    own[k] = k < valid ? tile[start + k] : LAST_KEY;
    orders[k] = ORDERED(own[k]), sources[k] = k;
#pragma unroll
    for (int j = 0; j < k; j++) {
      uint overtakes = orders[k] < orders[j];
      sources[j] += overtakes, sources[k] -= overtakes;
    }
  }
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    if (k < valid) tile[start + sources[k]] = own[k];
    if (POSITIONS && k < valid) origins[start + sources[k]] = lane * STEPS + k;
  }
  SYNC();

  for (uint span = 1; span < lanes; span *= 2) {
    uint a = base + (lane & ~(2 * span - 1)) * STEPS, skipped = start - a;
    uint middle = min(a + span * STEPS, base + count),
         end = min(middle + span * STEPS, base + count);
    if (valid > 0) {
      MERGE(a, middle, end, skipped, own, sources);
#pragma unroll
      for (int k = 0; POSITIONS && k < STEPS; k++) sources[k] = origins[sources[k]];
    }
    SYNC();
#pragma unroll
    for (int k = 0; k < STEPS; k++) {
      if (k < valid) tile[start + k] = own[k];
      if (POSITIONS && k < valid) origins[start + k] = sources[k];
    }
    SYNC();
  }

  count = min((ulong)count, keep - first);
  uint pitch = min(length - first, (ulong)TILE);
#pragma unroll 3
  for (uint i = item; i < here * count; i += GROUP) {
    SPLIT(i, WRITES_ACROSS);
    FIND_ROW(first_row + r);
    PUT(first + c, tile[r * pitch + c], POSITION_OF(first_row + r, first + origins[r * pitch + c]));
  }
}

#elif WITH_MERGE_PAIRS
#define PROBES 16 // in each round of a search
#define ROUNDS 8

// A group makes one tile of the merger of two stretches. `coarsest` is a power of PROBES, and at
// least `width / PROBES`.
KERNEL merge_pairs(ROWS, ulong width, ulong coarsest) {
  local KEY tile[TILE + STEPS + 1];
  local ushort origins[POSITIONS ? TILE : 1];
  local uint passed[2 * ROUNDS];
  uint item = get_local_id(0), group = get_group_id(0), row = group % (uint)rows;
  uint first = group / (uint)rows * TILE, count = min((uint)length - first, (uint)TILE);
  uint a = first - first % (2 * (uint)width), b = min(a + width, length);
  uint a_count = b - a, b_count = min(width, length - b);
  keys += keys_start + row * length;

  // How many keys of the first stretch come before the tile, and before its end.
  uint ends[2] = {first - a, first - a + count};
  uint taken[2] = {max(ends[0], b_count) - b_count, max(ends[1], b_count) - b_count};
  if (item < 2 * ROUNDS) passed[item] = 0;
  SYNC();
  for (uint stride = coarsest, round = 0; stride > 0; stride /= PROBES, round += 2) {
    uint side = item / PROBES, end = side ? ends[1] : ends[0];
    uint probe = (side ? taken[1] : taken[0]) + (item % PROBES + 1) * stride - 1;
    if (side < 2 && probe < min(end, a_count) &&
        ORDERED(keys[a + probe]) <= ORDERED(keys[b + end - 1 - probe]))
      atomic_inc(&passed[round + side]);
    SYNC();
    taken[0] += passed[round] * stride, taken[1] += passed[round + 1] * stride;
  }

  uint middle = taken[1] - taken[0];
  a += taken[0], b += ends[0] - taken[0] - middle;
#define SOURCE(i) ((i) + ((i) < middle ? a : b))
  KEY own[STEPS];
  uint sources[STEPS], start = item * STEPS;
#pragma unroll
  for (int k = 0; k < STEPS; k++) own[k] = keys[SOURCE(min(k * GROUP + item, count - 1))];
#pragma unroll
  for (int k = 0; k < STEPS; k++) tile[k * GROUP + item] = own[k];
  SYNC();
  if (start < count) MERGE(0, middle, count, start, own, sources);
  SYNC();
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
    if (start < count) tile[start + k] = own[k];
    if (POSITIONS && start < count) origins[start + k] = sources[k];
  }
  SYNC();

  // All the positions are asked for before the first is stored, so that the reads overlap.
  POSITION moved[STEPS];
#pragma unroll
  for (int k = 0; POSITIONS && k < STEPS; k++)
    moved[k] = given[row * length + SOURCE(origins[min(k * GROUP + item, count - 1)])];
  FIND_ROW(row);
#pragma unroll
  for (int k = 0; k < STEPS; k++)
    if (k * GROUP + item < count) PUT(first + k * GROUP + item, tile[k * GROUP + item], moved[k]);
}

#elif WITH_MERGE_MANY
#define WAYS 8

// Joins WAYS stretches at once: an item searches the others for its key. That is more work than
// merging pairs, in a third of the launches. `coarsest` is a power of 2 above `width / 2`.
KERNEL merge_many(ROWS, ulong width, ulong coarsest) {
  uint row = (uint)get_global_id(0) / (uint)length, i = (uint)get_global_id(0) % (uint)length;
  if (row >= rows) return;
  keys += keys_start + row * length;
  uint size = width, own = i / size % WAYS, first = (i / size - own) * size;
  KEY key = keys[i], order = ORDERED(key);
  POSITION position = POSITIONS ? given[row * length + i] : 0;
  uint passed[WAYS], ends[WAYS];
#pragma unroll
  for (uint way = 0; way < WAYS; way++) {
    passed[way] = first + way * size;
    ends[way] = way == own ? 0 : min(passed[way] + size, (uint)length);
  }
  for (uint stride = coarsest; stride > 0; stride /= 2) {
    KEY probed[WAYS];
#pragma unroll
    for (uint way = 0; way < WAYS; way++)
      probed[way] = keys[passed[way] + stride <= ends[way] ? passed[way] + stride - 1 : i];
#pragma unroll
    for (uint way = 0; way < WAYS; way++) {
      KEY other = ORDERED(probed[way]);
      bool is_before = other < order || (other == order && way < own);
      passed[way] += is_before && passed[way] + stride <= ends[way] ? stride : 0;
    }
  }
  uint rank = i - own * size;
#pragma unroll
  for (uint way = 0; way < WAYS; way++) rank += passed[way] - (first + way * size);
  FIND_ROW(row);
  PUT(rank, key, position);
}
#endif
