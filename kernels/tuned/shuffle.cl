// A random order of 1 to `count`, with no sorting. A Feistel network with random keys permutes the
// numbers of `bits` bits, and one that lands past the count is permuted again (Black and Rogaway,
// 2002). Adding, where most such networks use an exclusive or, lets the order be odd or even.

#define ROUNDS 12

uint scramble(uint x) {
  x *= 0x9E3779B1u;
  x ^= x >> 15;
  x *= 0x85EBCA77u;
  return x >> 16 | x << 16;
}

KERNEL shuffle(global long *result, ulong result_start, ulong count, ulong seed, ulong launch,
               ulong bits) {
  gpu_generator generator = gpu_seed(seed, launch, 0);
  gpu_refill(&generator);
  uint keys[ROUNDS], low_bits = (uint)bits / 2;
#pragma unroll
  for (uint k = 0; k < ROUNDS; k++)
    keys[k] = k < 4 ? generator.words[k] : scramble(keys[k - 4]) + keys[k - 3];
  uint low_mask = (1u << low_bits) - 1, high_mask = (1u << ((uint)bits - low_bits)) - 1;
  ulong first = get_group_id(0) * (STEPS * GROUP), end = min(count, first + STEPS * GROUP);
  ulong i = first + get_local_id(0), x = i;
  while (i < end) {
    uint low = (uint)x & low_mask, high = (uint)(x >> low_bits);
#pragma unroll
    for (uint k = 0; k < ROUNDS; k += 2) {
      high = (high + scramble(low ^ keys[k])) & high_mask;
      low = (low + scramble(high ^ keys[k + 1])) & low_mask;
    }
    x = (ulong)high << low_bits | low;
    if (x < count) {
      result[i] = x + 1;
      x = i += GROUP;
    }
  }
}
