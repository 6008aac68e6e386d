#include "lua/dispatch/schedule.h"

#include <stdlib.h>
#include <string.h>

#define WIDE_LOAD 16      /* bytes */
#define LEAST_TILED 512   /* elements in the two dimensions that tiles cover */
#define MOST_TURNED 16384 /* bytes of local memory */
/* Below this many elements a launch takes longer than the work, which is worth no other kernel. */
#define MUCH_WORK ((size_t)1 << 18)

static size_t first_element(const gpu_buffer *buffer) {
  return buffer->offset ? buffer->offset / gpu_type_sizes[buffer->layout.type] : 0;
}

/* Whether operand `n` can be moved in wide loads: every run of `lanes` starts at a multiple. */
static bool is_aligned(const gpu_walk *walk, int n, const gpu_buffer *buffer, size_t lanes) {
  size_t all = walk->lengths[0] | first_element(buffer);
  for (int d = 1; d < walk->rank; d++) all |= (size_t)walk->strides[n][d];
  return walk->strides[n][0] == 1 && all % lanes == 0;
}

/* The dimension, from `first` on, along which operand `n` has its nearest neighbours. */
static int finest_dimension(const gpu_walk *walk, int n, int first) {
  int finest = first;
  for (int d = first + 1; d < walk->rank; d++)
    if (walk->strides[n][d] && llabs(walk->strides[n][d]) < llabs(walk->strides[n][finest]))
      finest = d;
  return finest;
}

/* That dimension of the first input for which it is not `first`, or else 0. */
static int find_turned(const gpu_walk *walk, const gpu_work *work, int first) {
  for (int n = 1; n <= work->count; n++) {
    int d = finest_dimension(walk, n, first);
    if (d != first) return d;
  }
  return 0;
}

static void exchange(gpu_walk *walk, int a, int b) {
  size_t length = walk->lengths[a];
  walk->lengths[a] = walk->lengths[b], walk->lengths[b] = length;
  for (int n = 0; n < walk->count; n++) {
    ptrdiff_t stride = walk->strides[n][a];
    walk->strides[n][a] = walk->strides[n][b], walk->strides[n][b] = stride;
  }
}

static size_t strided_lanes(const gpu_schedule *chosen) {
  return gpu_smaller(chosen->lanes, 8);
}

/* How many elements the first `count` dimensions have together, where that is 1 or 2. */
static size_t row_length(const gpu_walk *walk, int count) {
  return walk->lengths[0] * (count == 2 ? walk->lengths[1] : 1);
}

/* Tiles suit an input that is transposed, if they are at least half full. A first dimension that
 * is shorter than two wide loads, such as a picture's channels, shares their rows with the next,
 * unless the strided kernel would move it in whole wide loads. */
static bool choose_tiles(gpu_schedule *chosen, gpu_walk *walk, const gpu_work *work) {
  bool is_wide = walk->lengths[0] % strided_lanes(chosen) == 0 && !find_turned(walk, work, 0);
  bool is_short = walk->lengths[0] < (size_t)2 * chosen->lanes && !is_wide;
  int in_row = is_short && find_turned(walk, work, 1) ? 2 : 1;
  int d = find_turned(walk, work, in_row - 1);
  size_t bytes = 0, plane = row_length(walk, in_row) * walk->lengths[d];
  if (d == 0 || plane < LEAST_TILED) return false;
  exchange(walk, in_row, d);
  memset(chosen->steps, 'n', (size_t)walk->count);
  size_t lanes = gpu_larger(gpu_smaller((size_t)2 * chosen->lanes, 16), 4);
  chosen->lanes = (unsigned char)(plane >= (size_t)8 * 256 * lanes ? lanes : 4);
  for (int n = 1; n <= work->count; n++) {
    if (finest_dimension(walk, n, in_row - 1) != in_row) continue;
    bytes += (size_t)256 * chosen->lanes * gpu_type_sizes[work->inputs[n - 1]->layout.type];
    if (bytes <= MOST_TURNED) chosen->steps[n] = 't';
  }
  chosen->tiled = (unsigned char)in_row;
  return true;
}

static GPU_RARE void choose_strided(gpu_schedule *chosen, gpu_walk *walk, const gpu_work *work,
                                    bool shifted) {
  gpu_buffer fresh = {.layout = *work->layout};
  fresh.layout.type = GPU_U8;
  const gpu_buffer *result = work->target ? work->target : &fresh;
  gpu_walk_begin(walk, work->layout);
  gpu_walk_add(walk, result);
  for (int n = 0; n < work->count; n++) gpu_walk_add(walk, work->inputs[n]);
  if (work->positions) gpu_walk_add(walk, &fresh);
  gpu_walk_merge(walk, true);
  bool flat = walk->rank == 1 && !shifted;
  for (int n = 0; n < walk->count; n++) flat &= walk->strides[n][0] == 1;
  if (flat) return;
  chosen->rank = (unsigned char)walk->rank;
  chosen->narrow = gpu_walk_is_narrow(walk);
  if (choose_tiles(chosen, walk, work)) return;
  /* A CPU's compiler finds the wide loads itself. */
  size_t lanes = work->on_cpu ? 1 : strided_lanes(chosen);
  bool wide = lanes > 1 && is_aligned(walk, 0, result, lanes);
  chosen->lanes = (unsigned char)(wide || work->on_cpu ? lanes : gpu_larger(lanes, 4));
  for (int n = 0; n < walk->count; n++) {
    const gpu_buffer *buffer = n > 0 && n <= work->count ? work->inputs[n - 1] : result;
    bool adjacent =
        work->on_cpu ? walk->strides[n][0] == 1 : wide && is_aligned(walk, n, buffer, lanes);
    bool same = walk->strides[n][0] == 0 && (work->on_cpu || wide);
    chosen->steps[n] = (char)(adjacent ? '1' : same ? '0' : 'n');
  }
}

void gpu_schedule_choose(gpu_schedule *chosen, gpu_walk *walk, const gpu_work *work) {
  memset(chosen, 0, sizeof *chosen);
  gpu_type result = work->layout->type;
  size_t widest = result == GPU_TYPE_COUNT ? 1 : gpu_type_sizes[result];
  size_t firsts = work->target ? first_element(work->target) : 0;
  size_t count = work->target ? gpu_buffer_count(work->target) : 0;
  bool flat = !work->target || !work->target->strided;
  chosen->result = (unsigned char)result;
  for (int n = 0; n < work->count; n++) {
    const gpu_buffer *input = work->inputs[n];
    chosen->inputs[n] = (unsigned char)(input->layout.type + 1);
    widest = gpu_larger(widest, gpu_type_sizes[input->layout.type]);
    flat &= !input->strided && gpu_layout_same_shape(&input->layout, work->layout);
    firsts |= first_element(input);
    count = gpu_larger(count, gpu_buffer_count(input));
  }
  chosen->lanes = (unsigned char)(WIDE_LOAD / widest);
  /* The flat kernel takes an unaligned buffer one element at a time. */
  bool shifted = (firsts & (chosen->lanes - 1U)) != 0 && count >= MUCH_WORK && !work->on_cpu;
  if (!flat || shifted) choose_strided(chosen, walk, work, shifted);
}

size_t gpu_schedule_tiles(const gpu_schedule *chosen, const gpu_walk *walk, size_t *shift) {
  size_t all = chosen->lanes == 4 ? 10 : chosen->lanes == 8 ? 11 : 12;
  size_t bits = (all + 1) / 2; /* about square, unless a dimension is shorter than that */
  size_t width = row_length(walk, chosen->tiled), height = walk->lengths[chosen->tiled];
  while (bits > 0 && width <= (size_t)1 << (bits - 1)) bits--;
  while (bits < all && height <= (size_t)1 << (all - bits - 1)) bits++;
  size_t tiles = (((width - 1) >> bits) + 1) * (((height - 1) >> (all - bits)) + 1);
  for (int d = chosen->tiled + 1; d < walk->rank; d++) tiles *= walk->lengths[d];
  *shift = bits;
  return tiles;
}
