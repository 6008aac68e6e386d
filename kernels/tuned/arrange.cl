// Moving elements without looking at them: A is the unsigned type of their width.

// Rows of `a`, each of `width` elements, by their indices from 1.
KERNEL take(global A *result, ulong result_start, global const A *a, ulong a_start,
            global const B *indices, ulong indices_start, ulong count, ulong rows, ulong width,
            global ulong *status) {
  ulong first = get_group_id(0) * (STEPS * GROUP * LANES),
        end = min(count, first + STEPS * GROUP * LANES);
  for (ulong i = first + get_local_id(0); i < end; i += GROUP) {
    ulong row = width == 1 ? i : i / width, index = (ulong)(long)indices[indices_start + row] - 1;
    result[i] = index < rows ? a[a_start + index * width + (i - row * width)] : 0;
    if (index >= rows && gpu_claim(status)) {
      const ulong report[] = {1, row + 1, 0, 0, index + 1, rows};
      for (int k = 0; k < 6; k++) status[k + 1] = report[k];
    }
  }
}

#define SIDE 32

KERNEL transpose(global A *result, ulong result_start, global const A *a, ulong a_start, ulong rows,
                 ulong columns) {
  local A tile[SIDE][SIDE + 1];
  ulong across = (columns + SIDE - 1) / SIDE;
  ulong top = get_group_id(0) / across * SIDE, left = get_group_id(0) % across * SIDE;
  for (uint i = get_local_id(0); i < SIDE * SIDE; i += GROUP)
    if (top + i / SIDE < rows && left + i % SIDE < columns)
      tile[i / SIDE][i % SIDE] = a[a_start + (top + i / SIDE) * columns + left + i % SIDE];
  SYNC();
  for (uint i = get_local_id(0); i < SIDE * SIDE; i += GROUP)
    if (top + i % SIDE < rows && left + i / SIDE < columns)
      result[(left + i / SIDE) * rows + top + i % SIDE] = tile[i % SIDE][i / SIDE];
}
