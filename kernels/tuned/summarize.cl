// Sums up the cells of a picture for b:show(). The source is any view of [height][width][channels],
// whose rows and columns are shared among `rows` by `columns` cells. An item takes SHARE elements
// of one channel of a cell, and leaves five numbers in planes of `count` each: the least and the
// greatest of those that are finite, their share of the cell's mean, how many there are, and how
// many others.
#define SHARE 2048

KERNEL summarize(global C *result, ulong result_start, global const A *restrict a, ulong a_start,
                 ulong count, ulong parts, long rows, long columns, long height, long width,
                 long channels, long y_stride, long x_stride, long channel_stride) {
  ulong i = get_global_id(0);
  if (i >= count) return;
  long part = i % parts, channel = i / parts % channels, cell = i / parts / channels;
  long row = cell / columns, column = cell % columns;
  long top = row * height / rows, left = column * width / columns;
  long high = (row + 1) * height / rows - top, wide = (column + 1) * width / columns - left;
  long first = part * SHARE, y = first / wide, x = first % wide;
  a += a_start + top * y_stride + left * x_stride + channel * channel_stride;
  C least = INFINITY, most = -INFINITY, mean = 0, weight = (C)1 / (C)(high * wide);
  int finite = 0, steps = (int)clamp(high * wide - first, 0L, (long)SHARE);
  for (int step = 0; step < steps; step++) {
    C value = (C)A_VALUE(a[y * y_stride + x * x_stride]);
    if (isfinite(value))
      least = min(least, value), most = max(most, value), mean += value * weight, finite++;
    if (++x == wide) x = 0, y++;
  }
  const C numbers[] = {least, most, mean, (C)finite, (C)(steps - finite)};
  for (int k = 0; k < 5; k++) result[result_start + k * count + i] = numbers[k];
}
