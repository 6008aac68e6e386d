// The small steps around a library's decompositions. An item takes one matrix.

#if TAG
INLINE void report_matrix(global ulong *status, ulong index) {
  if (!gpu_claim(status)) return;
  const ulong report[] = {TAG + 1, index + 1, 0, 0};
  for (int k = 0; k < 4; k++) status[k + 1] = report[k];
}
#endif

#if WITH_VERIFY
// Reports a matrix for which the library has left a status other than 0.
KERNEL verify(global const int *info, ulong info_start, ulong count, global ulong *status) {
  ulong i = get_global_id(0);
  if (i < count && info[info_start + i] != 0) report_matrix(status, i);
}
#endif

#if WITH_LIST
// The address of each matrix of `a`, and then of each of `b`. Both are whole blocks.
KERNEL list(global ulong *addresses, ulong addresses_start, global const uchar *a, ulong a_start,
            global const uchar *b, ulong b_start, ulong count, ulong a_bytes, ulong b_bytes) {
  ulong i = get_global_id(0);
  if (i >= count) return;
  addresses[addresses_start + i] = (ulong)(a + i * a_bytes);
  addresses[addresses_start + count + i] = (ulong)(b + i * b_bytes);
}
#endif

#if WITH_DETERMINANT
// The product of the diagonal of LU factors, whose elements have PARTS numbers each. Its exponent
// is kept apart, so that only the result can overflow.
KERNEL determinant(global C *result, ulong result_start, global const C *factors,
                   ulong factors_start, global const int *pivots, ulong pivots_start, ulong count,
                   ulong n) {
  ulong i = get_global_id(0);
  if (i >= count) return;
  C re = 1, im = 0;
  int exponent = 0, is_singular = 0;
#pragma unroll 8
  for (ulong k = 0; k < n; k++) {
    global const C *element = factors + (factors_start + (i * n + k) * n + k) * PARTS;
    C sign = pivots[pivots_start + i * n + k] == (int)k + 1 ? 1 : -1;
    C x = sign * element[0], y = PARTS == 2 ? sign * element[PARTS - 1] : 0;
    // Some libraries divide by a pivot of 0, so what follows one may be NaN.
    is_singular |= x == 0 && y == 0 && !isnan(re);
    C product = PARTS == 2 ? re * x - im * y : re * x;
    im = PARTS == 2 ? re * y + im * x : 0;
    C size = fmax(fabs(product), fabs(im));
    int more = isfinite(size) && size > 0 ? ilogb(size) + 2 : 0;
    re = ldexp(product, -more), im = ldexp(im, -more), exponent += more;
  }
  result += (result_start + i) * PARTS;
  result[PARTS - 1] = is_singular ? 0 : ldexp(im, exponent);
  result[0] = is_singular ? 0 : ldexp(re, exponent);
}
#endif
