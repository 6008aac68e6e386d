// Uniform integers from `low` to `low + width`. Stream s of tile t makes the elements
// 1024 t + s + 256 k, on every device. A draw times the count of values has the result in its upper
// half, and is drawn again where the lower half shows that it would favour some (Lemire, 2019).

#if BITS == 64
#define DRAW gpu_random_bits
#else
#define DRAW gpu_random_word
#endif

KERNEL integers(global R *result, ulong result_start, ulong count, ulong seed, ulong launch,
                ulong low, ulong width, ulong least) {
  C span = (C)width + 1;
  for (uint stream = get_local_id(0); stream < 256; stream += GROUP) {
    gpu_generator generator = gpu_seed(seed, launch, get_group_id(0) * 256 + stream);
    ulong i = get_group_id(0) * 1024 + stream, end = min(count, i + 1024);
#pragma unroll 1
    while (i < end) {
      C drawn = DRAW(&generator);
      if (drawn * span < (C)least) continue;
      result[i] = (R)(low + (span ? mul_hi(drawn, span) : drawn));
      i += 256;
    }
  }
}
