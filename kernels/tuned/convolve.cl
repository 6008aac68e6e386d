// Convolves [depth][height][width][channels] with weights of the first three dimensions. A row is
// taken flat, so that the taps of one result are `channels` elements apart in it.
//
// A group makes a tile of TILE_Y by TILE_X results. It holds the elements that those need in local
// memory, with room for HALO_Y more rows and HALO_X more columns. Weights that reach further are
// taken in several pieces.
#define ZERO 0
#define CLAMP 1
#define MIRROR 2
#define WRAP 3

#define ITEMS_X (GROUP < TILE_X ? GROUP : TILE_X)
#define ITEMS_Y (GROUP / ITEMS_X)
#define EACH_X (TILE_X / ITEMS_X)
#define EACH_Y (TILE_Y / ITEMS_Y)
#define PITCH (TILE_X + HALO_X)

#if GROUP > 1
#define EACH_RESULT                                                                                \
  _Pragma("unroll") for (int y = 0; y < EACH_Y; y++)                                               \
      _Pragma("unroll") for (int x = 0; x < EACH_X; x++)
#else
#define EACH_RESULT                                                                                \
  for (int y = 0; y < rows; y++)                                                                   \
    for (int x = 0; x < columns; x++)
#endif

// The index that stands for `i` along a dimension, or -1 for a zero.
OFFSET inside(OFFSET i, OFFSET length) {
  if (i >= 0 && i < length) return i;
  if (EDGE == ZERO) return -1;
  if (EDGE == CLAMP) return i < 0 ? 0 : length - 1;
  OFFSET period = EDGE == MIRROR ? 2 * length : length;
  i = (i % period + period) % period;
  return i < length ? i : period - 1 - i;
}

// The same for a flat row.
OFFSET inside_row(OFFSET i, OFFSET width, OFFSET channels) {
  if (i >= 0 && i < width * channels) return i;
  if (EDGE == ZERO) return -1;
  OFFSET channel = (i % channels + channels) % channels;
  return inside((i - channel) / channels, width) * channels + channel;
}

// Each dimension has four words: the lengths of the source, the weights and the result, and how far
// before its own place a result's first tap lies.
#define DIMENSION(d) long d##_source, long d##_taps, long d##_result, long d##_before

KERNEL convolve(global R *result, ulong result_start, global const A *restrict a, ulong a_start,
                global const C *restrict weights, ulong weights_start, DIMENSION(z), DIMENSION(y),
                DIMENSION(x), long channel_count) {
  local C held[(TILE_Y + HALO_Y) * PITCH];
  const OFFSET channels = (OFFSET)channel_count, row_length = (OFFSET)x_result * channels;
  const OFFSET across = (row_length + TILE_X - 1) / TILE_X;
  const OFFSET down = ((OFFSET)y_result + TILE_Y - 1) / TILE_Y, tile = (OFFSET)get_group_id(0);
  const OFFSET left = tile % across * TILE_X, top = tile / across % down * TILE_Y;
  const OFFSET layer = tile / across / down;
  const int item_x = get_local_id(0) % ITEMS_X, item_y = get_local_id(0) / ITEMS_X;
  const int rows = (int)min((OFFSET)TILE_Y, (OFFSET)y_result - top);
  const int columns = (int)min((OFFSET)TILE_X, row_length - left);
  const int piece = (int)(HALO_X / channels) + 1, apart = piece > 1 ? (int)channels : 0;
  global const C *last = weights + weights_start + z_taps * y_taps * x_taps - 1;
  C sums[EACH_Y][EACH_X];
  EACH_RESULT sums[y][x] = 0;

  for (int tz = 0; tz < (int)z_taps; tz++) {
    OFFSET from_z = inside(layer + tz - (OFFSET)z_before, (OFFSET)z_source);
    for (int ty = 0; ty < (int)y_taps; ty += HALO_Y + 1) {
      for (int tx = 0; tx < (int)x_taps; tx += piece) {
        int high = min(HALO_Y + 1, (int)y_taps - ty), wide = min(piece, (int)x_taps - tx);
        int held_y = rows + high - 1;
        int held_x = columns + (wide - 1) * apart;
        SYNC();
        for (int y = item_y; y < held_y; y += ITEMS_Y) {
          OFFSET from_y = inside(top + y + ty - (OFFSET)y_before, (OFFSET)y_source);
          OFFSET row = (from_z * (OFFSET)y_source + from_y) * (OFFSET)x_source * channels;
          for (int x = item_x; x < held_x; x += ITEMS_X) {
            OFFSET from_x = inside_row(left + x + (tx - (OFFSET)x_before) * channels,
                                       (OFFSET)x_source, channels);
            held[y * PITCH + x] =
                (from_z | from_y | from_x) < 0 ? 0 : (C)A_VALUE(a[a_start + row + from_x]);
          }
        }
        SYNC();
        // An item that has some results computes all of its places, and stores only those.
        for (int j = 0; j < (item_y < rows && item_x < columns ? high : 0); j++) {
          for (int i = 0; i < wide; i++) {
            C weight = last[-((tz * (int)y_taps + ty + j) * (int)x_taps + tx + i)];
            local const C *corner = held + (item_y + j) * PITCH + item_x + i * apart;
            EACH_RESULT sums[y][x] += weight * corner[y * ITEMS_Y * PITCH + x * ITEMS_X];
          }
        }
      }
    }
  }
  result += result_start + (layer * (OFFSET)y_result + top) * row_length + left;
  EACH_RESULT {
    int row = item_y + y * ITEMS_Y, column = item_x + x * ITEMS_X;
    if (row < rows && column < columns) result[row * row_length + column] = TO_R(sums[y][x]);
  }
}
