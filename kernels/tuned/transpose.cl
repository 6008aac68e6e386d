// A dense matrix with its rows and columns exchanged, through tiles in local memory. A is the
// unsigned type of the elements' size.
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
