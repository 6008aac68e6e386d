// Rows of `a`, each of `width` elements, by their indices from 1. A is the unsigned type of the
// elements' size.
KERNEL take(global A *result, ulong result_start, global const A *a, ulong a_start,
            global const B *indices, ulong indices_start, ulong count, ulong rows, ulong width,
            global ulong *status) {
  ulong first = get_group_id(0) * (STEPS * GROUP), end = min(count, first + STEPS * GROUP);
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    ulong row = width == 1 ? i : i / width, index = (ulong)(long)indices[indices_start + row] - 1;
    result[i] = index < rows ? a[a_start + index * width + (i - row * width)] : 0;
    if (index >= rows && gpu_claim(status)) {
      const ulong report[] = {1, row + 1, 0, 0, index + 1, rows};
      for (int k = 0; k < 6; k++) status[k + 1] = report[k];
    }
  }
}
