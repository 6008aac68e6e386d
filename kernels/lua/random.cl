// math.random: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key is the seed, and the
// counter holds the draw, the launch and the item, so no two items share a stream.

typedef struct {
  uint key[2], counter[4], words[4], left;
} gpu_generator;

gpu_generator gpu_seed(ulong seed, ulong launch, ulong item) {
  gpu_generator self = {{(uint)seed, (uint)(seed >> 32) ^ (uint)(launch >> 32)},
                        {0, (uint)launch, (uint)item, (uint)(item >> 32)},
                        {0, 0, 0, 0},
                        0};
  return self;
}

void gpu_refill(gpu_generator *self) {
  uint a = self->counter[0]++, b = self->counter[1], c = self->counter[2], d = self->counter[3];
  uint low = self->key[0], high = self->key[1];
#pragma unroll
  for (int turn = 0; turn < 10; turn++, low += 0x9E3779B9u, high += 0xBB67AE85u) {
    ulong first = (ulong)a * 0xD2511F53u, second = (ulong)c * 0xCD9E8D57u;
    a = (uint)(second >> 32) ^ b ^ low;
    b = (uint)second;
    c = (uint)(first >> 32) ^ d ^ high;
    d = (uint)first;
  }
  self->words[0] = a;
  self->words[1] = b;
  self->words[2] = c;
  self->words[3] = d;
  self->left = 4;
}

// The words move down, since a variable index would put them in memory.
uint gpu_random_word(gpu_generator *self) {
  if (self->left == 0) gpu_refill(self);
  uint word = self->words[0];
  self->words[0] = self->words[1];
  self->words[1] = self->words[2];
  self->words[2] = self->words[3];
  self->left--;
  return word;
}

ulong gpu_random_bits(gpu_generator *self) {
  ulong high = gpu_random_word(self);
  return high << 32 | gpu_random_word(self);
}

float gpu_random_float(gpu_generator *self) {
  return (float)(gpu_random_word(self) >> 8) * 0x1p-24f;
}

#ifdef cl_khr_fp64
double gpu_random_double(gpu_generator *self) {
  return (double)(gpu_random_bits(self) >> 11) * 0x1p-53;
}
#endif

// Draws again until the bits fall in the interval, so that no value is favoured.
long gpu_random_between(gpu_generator *self, long low, long high) {
  ulong width = (ulong)high - (ulong)low, drawn;
  if (width == 0) return low;
  do drawn = gpu_random_bits(self) >> clz(width);
  while (drawn > width);
  return (long)((ulong)low + drawn);
}
