// How INPUT_COUNT operands are spread over a result. The fastest dimension comes first, and a step
// of 0 repeats an operand along it. The lengths and each operand's steps arrive as vectors, since
// Mesa's Rusticl cannot pass a struct to a kernel.
typedef union {
  ulong8 whole;
  ulong at[8];
} by_dimension;

// Adds to each of `places` where that operand has element `i` of the result's `count`. The kernel
// has `rank`, `lengths`, and the array `strides`.
#define LOCATE(i, count, places)                                                                   \
  ulong rest = i;                                                                                  \
  by_dimension extent = {lengths};                                                                 \
  _Pragma("unroll") for (int d = 0; d < 8; d++) {                                                  \
    if (d >= rank) continue;                                                                       \
    ulong outer = count >> 32 ? rest / extent.at[d] : (uint)rest / (uint)extent.at[d];             \
    _Pragma("unroll") for (int n = 0; n < INPUT_COUNT; n++) places[n] +=                           \
        (rest - outer * extent.at[d]) * strides[n].at[d];                                          \
    rest = outer;                                                                                  \
  }
