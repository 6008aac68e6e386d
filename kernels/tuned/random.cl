// Random numbers. The result is a whole allocation, and so aligned.

// Block n of the generator makes elements LANES * n and up: four of 32 bits or less, or two of 64.
#if BITS == 64
#define UNIFORM(words, lane)                                                                       \
  ((C)(upsample(words[2 * (lane)], words[2 * (lane) + 1]) >> 11) * 0x1p-53)
#else
#define UNIFORM(words, lane) ((C)(words[lane] >> 8) * 0x1p-24f)
#endif

#if GROUP == 1 // a call that is left would keep the loop in `draw` from being vectorised
__attribute__((flatten))
#endif
INLINE void
draw_block(R *made, ulong seed, ulong launch, ulong block, bool normal) {
  gpu_generator generator = gpu_seed(seed, launch, block);
  gpu_refill(&generator);
#pragma unroll
  for (int lane = 0; lane < LANES; lane += 2) {
    C x = UNIFORM(generator.words, lane), y = UNIFORM(generator.words, lane + 1);
    if (normal) { // Box and Muller's transform
      C radius = sqrt(-2 * log(1 - x));
#if BITS == 32 && defined(__GPU_PTX__)
      // NVIDIA's own instructions are right to 2^-21 from -pi to pi.
      C angle = 2 * M_PI_F * (y - 0.5f);
      x = -radius * native_cos(angle);
      y = -radius * native_sin(angle);
#elif defined(__GPU_PTX__)
      C cosine, sine = sincos(2 * M_PI * (y - 0.5), &cosine);
      x = -radius * cosine;
      y = -radius * sine;
#else
      x = radius * cospi(2 * y);
      y = radius * sinpi(2 * y);
#endif
    } else if (LEVELS > 0) { // or it could round up to 1
      x = floor(x * LEVELS) / LEVELS;
      y = floor(y * LEVELS) / LEVELS;
    }
    made[lane] = TO_R(x);
    made[lane + 1] = TO_R(y);
  }
}

INLINE void draw(global R *result, ulong count, ulong seed, ulong launch, bool normal) {
  PACK(R) made;
#if GROUP == 1
  // With no test and no vector in it, this loop is one that a CPU runs several steps of at once.
  ulong first = get_group_id(0) * STEPS;
  if ((first + STEPS) * LANES <= count) {
    for (ulong block = first; block < first + STEPS; block++) {
      draw_block(made.at, seed, launch, block, normal);
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) result[block * LANES + lane] = made.at[lane];
    }
    return;
  }
#endif
  for (uint step = 0; step < STEPS; step++) {
    ulong block = (get_group_id(0) * STEPS + step) * GROUP + get_local_id(0);
    if (block * LANES >= count) return;
    draw_block(made.at, seed, launch, block, normal);
    if (block * LANES + LANES <= count) {
      ((global JOIN(R, LANES) *)result)[block] = made.whole;
    } else {
#pragma unroll
      for (int lane = 0; lane < LANES; lane++)
        if (block * LANES + lane < count) result[block * LANES + lane] = made.at[lane];
    }
  }
}

#if WITH_UNIFORM_NUMBERS
KERNEL uniform_numbers(global R *result, ulong result_start, ulong count, ulong seed,
                       ulong launch) {
  draw(result, count, seed, launch, false);
}
#else
KERNEL normal_numbers(global R *result, ulong result_start, ulong count, ulong seed, ulong launch) {
  draw(result, count, seed, launch, true);
}
#endif
