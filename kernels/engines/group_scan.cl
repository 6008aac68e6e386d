#ifndef NEUTRAL
#define NEUTRAL 0
#endif

// The sum, by `combine`, of `value` over the earlier items of the group. All items must call it.
// `shared` has GROUP + GROUP / 16 + 1 elements, and may be used again after the next barrier.
SCANNED scan_group(SCANNED value, local SCANNED *shared) {
#if GROUP == 1
  return NEUTRAL;
#else
  uint item = get_local_id(0), row = item / 16;
  shared[item + row] = value;
  SYNC();
  if (item < GROUP / 16) { // each row of 16 is followed by its total
    SCANNED sum = NEUTRAL;
#pragma unroll
    for (int k = 0; k < 16; k++) {
      SCANNED next = shared[item * 17 + k];
      shared[item * 17 + k] = sum;
      sum = combine(sum, next);
    }
    shared[item * 17 + 16] = sum;
  }
  SYNC();
  SCANNED before = NEUTRAL;
#pragma unroll
  for (int k = 0; k < GROUP / 16 - 1; k++)
    if (k < row) before = combine(before, shared[k * 17 + 16]);
  return combine(before, shared[item + row]);
#endif
}
