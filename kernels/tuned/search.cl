// How many of the `length` elements of `a`, which are in order, come before each element of `b`.
// The result counts from 1.
KERNEL search(global long *restrict result, ulong result_start, global const A *a, ulong a_start,
              global const B *b, ulong b_start, ulong count, ulong length,
              long stride WALK_PARAMETERS) {
  ulong first = get_group_id(0) * (STEPS * GROUP), end = min(count, first + STEPS * GROUP);
  a += a_start;
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    B value = b[b_start + PLACE(i)];
    INDEX low = 0, left = (INDEX)length;
    while (left > 1) {
      INDEX step = left / 2;
      low += precedes(A_TAKEN(a[(OFFSET)(low + step) * (OFFSET)stride]), B_TAKEN(value)) ? step : 0;
      left -= step;
    }
    if (left) low += precedes(A_TAKEN(a[(OFFSET)low * (OFFSET)stride]), B_TAKEN(value));
    result[i] = (long)low + 1;
  }
}
