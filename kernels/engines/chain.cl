// Passing totals from tile to tile within one launch, so that a long scan reads memory once.
//
// `links` starts as zeros. Its first word counts the tiles that have started, so a tile waits only
// for some that are running. Then come the total of each tile, and that of each block of GROUP
// tiles. A word holds 32 bits of a total beside a flag, so that one load gives both. Each tile
// combines the same totals in the same order on every run.

#define WORDS (BITS / 32)

typedef union {
  C value;
  uint words[WORDS];
} link;

void publish(volatile global ulong *links, ulong n, C value) {
  link own = {value};
#pragma unroll
  for (int k = 0; k < WORDS; k++) links[1 + n * WORDS + k] = (ulong)1 << 32 | own.words[k];
}

C await(volatile global ulong *links, ulong n) {
  link found;
#pragma unroll
  for (int k = 0; k < WORDS; k++) {
    ulong word;
    do word = links[1 + n * WORDS + k];
    while (word == 0);
    found.words[k] = (uint)word;
  }
  return found.value;
}

// All items call it, and the last one has the tile's `total`. Each gets that of all earlier tiles.
INLINE C chain(volatile global ulong *links, ulong tile, ulong tiles, C total, local C *shared) {
  uint item = get_local_id(0), within = (uint)(tile % GROUP);
  bool last = item == GROUP - 1;
  if (last) publish(links, tile, total);
  C near = NEUTRAL, far = NEUTRAL;
  if (item < within) near = await(links, tile - within + item);
  SYNC();
  if (within == GROUP - 1) { // a block's total does not wait for earlier blocks
    C earlier = scan_group(near, shared);
    if (last) publish(links, tiles + tile / GROUP, combine(earlier, total));
    SYNC();
  }
  for (ulong block = item; block < tile / GROUP; block += GROUP)
    far = combine(far, await(links, tiles + block));
  C own = combine(far, near), earlier = scan_group(own, shared);
  if (last) shared[GROUP + GROUP / 16] = combine(earlier, own);
  SYNC();
  return shared[GROUP + GROUP / 16];
}
