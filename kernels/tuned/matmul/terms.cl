// What the kernels of result[m][n] = a[m][k] times b[k][n] share. Sums have the type C. Integers
// are computed as unsigned, so that they wrap, and a complex C is a vector of its two parts.

#if COMPLEX
#define TERM(x) JOIN(as_, C)(x)
#define FINISH(sum) JOIN(as_, R)(sum)
#define ADD_PRODUCT(sum, p, q)                                                                     \
  (sum) += (p).x * (q), (sum).x -= (p).y * (q).y, (sum).y += (p).y * (q).x
#else
#define TERM(x) ((C)A_VALUE(x))
#define FINISH(sum) TO_R(sum)
#define ADD_PRODUCT(sum, p, q) (sum) += (p) * (q)
#endif

// An operand's `step` is its stride along the inner dimension. That may be cut into parts of `span`
// steps, for different groups. Their sums then go to partials[part][outputs], in place of `result`.
#define OPERANDS                                                                                   \
  global R *restrict result, ulong result_start, global C *restrict partials,                      \
      ulong partials_start, global const A *restrict a, ulong a_start, global const A *restrict b, \
      ulong b_start, ulong outputs, ulong k, ulong span, long a_step, long b_step OUTER_PARAMETERS

#define STORE(part, place, sum)                                                                    \
  do {                                                                                             \
    if (span < k)                                                                                  \
      partials[(part)*outputs + (place)] = sum;                                                    \
    else                                                                                           \
      result[place] = FINISH(sum);                                                                 \
  } while (0)

// For a kernel that works in tiles, the walk is over the batch. `a_across` is the stride between
// the rows of `a`, and `b_across` that between the columns of `b`.
#define TILED_OPERANDS OPERANDS, ulong m, ulong n, long a_across, long b_across, ulong batch

// Declares which `part` and `matrix` the group has, and its tile's `top`, `left`, `height` and
// `width`. It moves `a` and `b` to the tile's first step.
#define FIND_TILE(rows, columns)                                                                   \
  uint across = (n + columns - 1) / columns, down = (m + rows - 1) / rows, tile = get_group_id(0); \
  uint matrix = tile / across / down % (uint)batch, part = tile / across / down / (uint)batch;     \
  ulong top = (ulong)(tile / across % down) * rows, left = (ulong)(tile % across) * columns;       \
  uint height = min(m - top, (ulong)rows), width = min(n - left, (ulong)columns);                  \
  const long walk[] = {OUTER_WORDS};                                                               \
  OFFSET places[2] = {0, 0};                                                                       \
  LOCATE(walk, OUTER_RANK, 2, matrix, places)                                                      \
  a += (long)a_start + places[0] + (long)top * a_across + (long)(part * span) * a_step;            \
  b += (long)b_start + places[1] + (long)left * b_across + (long)(part * span) * b_step
