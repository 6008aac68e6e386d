// Sampling textures. Each `place` takes a coordinate from 1, and gives one from 0 that has the same
// sample and lies between -1 and `size`. So no coordinate, not even NaN, reaches outside the
// memory.

float gpu_between(real x, int least, int most) {
  return isnan(x) || x < least ? least : x > most ? most : x;
}

float gpu_place_zero(real at, int size) {
  return gpu_between(at - 1, -1, size);
}

float gpu_place_clamp(real at, int size) {
  return gpu_between(at - 1, 0, size - 1);
}

// The quotient may have been rounded across a whole number.
real gpu_within_period(real x, int period) {
  x = fma(-floor(x / period), (real)period, x);
  return x < 0 ? x + period : x < period ? x : x - period;
}

float gpu_place_wrap(real at, int size) {
  return gpu_between(gpu_within_period(at - 1, size), 0, size);
}

float gpu_place_mirror(real at, int size) {
  real x = gpu_within_period(at - (real)0.5f, 2 * size);
  return gpu_between((x > size ? 2 * size - x : x) - (real)0.5f, 0, size - 1);
}

// An element that has no weight takes no part, even if it is infinite.
float4 gpu_blend(float4 a, float4 b, float weight) {
  return weight == 0 ? a : a * (1 - weight) + b * weight;
}
