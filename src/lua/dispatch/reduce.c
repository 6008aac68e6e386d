/* sum, mean, min, max, argmin, argmax and dot, of a whole buffer or along one dimension. */
#include "lua/dispatch/ops.h"

#define BATCH 16        /* values that an item reads at once */
#define PARTIAL_WORDS 2 /* room for the largest partial result */
#define SHORTEST_ROW 64 /* that is worth a whole group */

#define ONE_DIMENSION "give one dimension at a time"

typedef enum { TOTAL, AVERAGE, EXTREME, POSITION } manner;

/* Enough parts to fill the device, and no more: the next pass reads them all again. */
static size_t choose_chunk(const gpu_op *op, bool by_rows, size_t lines, size_t length) {
  size_t wanted = gpu_op_on_cpu(op) ? 256 : by_rows ? 8192 : 262144;
  size_t grain = gpu_op_on_cpu(op) ? 16384 : by_rows ? op->group * BATCH : BATCH;
  size_t least = gpu_op_on_cpu(op) ? 1 : by_rows ? 2 : 4;
  size_t grains = gpu_divide_up(gpu_divide_up(length, gpu_divide_up(wanted, lines)), grain);
  return grain * (grains > least ? grains : least);
}

static void reduce(gpu_op *op, const gpu_buffer *result, const gpu_buffer *a, const gpu_buffer *b,
                   size_t length, size_t inner) {
  size_t lines = gpu_buffer_count(result), divisor = length;
  gpu_buffer *partials = NULL;
  for (size_t parts = 0; parts != 1 && lines > 0; length = parts) {
    bool by_rows = inner == 1 && (length >= SHORTEST_ROW || lines == 1);
    size_t chunk = choose_chunk(op, by_rows, lines, length);
    parts = length ? gpu_divide_up(length, chunk) : 1;
    gpu_buffer *next =
        parts > 1 ? gpu_op_push_flat(op, GPU_U64, lines * parts * PARTIAL_WORDS) : NULL;
    gpu_op_buffer(op, next ? next : result);
    gpu_op_buffer(op, partials ? partials : a);
    gpu_op_buffer(op, b);
    const size_t words[] = {lines / inner, length, inner, parts, chunk, divisor};
    for (size_t i = 0; i < GPU_COUNT(words); i++) gpu_op_word(op, words[i]);
    if (by_rows)
      gpu_op_launch(op, partials ? "later_rows" : "rows", lines * parts);
    else
      gpu_op_launch(op, partials ? "later_columns" : "columns",
                    gpu_divide_up(lines * parts, op->group));
    if (partials) gpu_op_discard(partials);
    partials = next;
  }
}

/* Where kernels can write to pinned memory, one number comes back without a copy. */
static int reduce_to_number(gpu_op *op, const gpu_buffer *a, const gpu_buffer *b) {
  lua_State *L = op->L;
  gpu_error error;
  if (!gpu_context_may_wait(op->context, &error)) gpu_lua_raise(L, &error);
  gpu_layout one = {op->result, 1, {1}};
  gpu_buffer *result = gpu_lua_push_buffer(L, op->state, op->context, &one,
                                           op->context->backend->has.pinned_arguments);
  reduce(op, result, a, b, gpu_buffer_count(a), 1);
  gpu_op_push_last(op, result);
  gpu_op_discard(result);
  return 1;
}

static void choose_types(gpu_op *op, gpu_type type, manner kind, bool whole) {
  if (kind == AVERAGE) type = gpu_type_as_float(type);
  if (kind == TOTAL && !gpu_type_is_float(type)) type = GPU_I64;
  op->compute = gpu_type_computed(type);
  op->result = kind == POSITION ? GPU_I64 : whole ? op->compute : type;
}

/* `extreme` is "min" or "max", whose argument is easily taken for a value to compare with. */
static _Noreturn void refuse_dimension(lua_State *L, int index, int rank, const char *extreme) {
  const char *got = lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL)
                                                      : gpu_lua_type_name(L, index);
  const char *advice =
      extreme ? lua_pushfstring(L, "; b:map(math.%s, x) compares each element with x", extreme)
              : "";
  gpu_lua_bad_argument(L, index, "a dimension from 1 to %d expected, got %s%s", rank, got, advice);
}

static int apply(lua_State *L, const char *operation, manner kind, const gpu_buffer *b,
                 int option) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *a = gpu_op_operand(L, state, 1, NULL);
  gpu_lua_check_no_more(L, option + 1, GPU_STRAY_MESSAGE, ONE_DIMENSION);
  bool whole = lua_isnoneornil(L, option);
  gpu_layout layout = a->layout;
  size_t length = gpu_buffer_count(a), inner = 1;
  if (!whole) {
    lua_Integer dimension = lua_tointeger(L, option);
    if (dimension < 1 || dimension > layout.rank)
      refuse_dimension(L, option, layout.rank, kind == EXTREME ? operation : NULL);
    length = layout.shape[dimension - 1];
    layout.shape[dimension - 1] = 1;
    for (int d = (int)dimension; d < layout.rank; d++) inner *= layout.shape[d];
  }
  luaL_argcheck(L, length > 0 || kind < EXTREME, 1, "there are no elements to choose from");

  gpu_op op;
  gpu_op_begin(&op, L, state, a->block->context, "reduce", operation);
  op.a = a->layout.type;
  if (b) op.b = b->layout.type;
  choose_types(&op, b ? gpu_op_common_type(L, a, b) : op.a, kind, whole);
  if (whole) return reduce_to_number(&op, a, b);
  layout.type = op.result;
  const gpu_buffer *result = gpu_op_push(&op, &layout);
  int index = lua_gettop(L);
  reduce(&op, result, a, b, length, inner);
  lua_settop(L, index);
  return 1;
}

static int sum(lua_State *L) {
  return apply(L, "sum", TOTAL, NULL, 2);
}

/* The sum of the low or the high halves of 64-bit integers, read as `type`. */
static double sum_halves(lua_State *L, const gpu_buffer *a, gpu_type type, int half) {
  gpu_lua_check_live(L, a);
  gpu_op op;
  gpu_op_begin(&op, L, gpu_lua_state(L), a->block->context, "reduce", "sum");
  op.a = type;
  choose_types(&op, type, TOTAL, false);
  gpu_buffer halves = *a, *sums = gpu_op_push_flat(&op, GPU_I64, 2), through = *sums;
  halves.layout.type = type;
  reduce(&op, sums, &halves, NULL, gpu_buffer_count(a), 2);
  through.bytes /= half ? 1 : 2;
  gpu_op_push_last(&op, &through);
  gpu_op_discard(sums);
  return lua_tonumber(L, -1);
}

static int mean(lua_State *L) {
  const gpu_buffer *a = gpu_op_operand(L, gpu_lua_state(L), 1, NULL);
  gpu_type type = a->layout.type;
  bool wide = type == GPU_I64 || type == GPU_U64;
  /* The division is the host's, in 64 bits, wherever the sum cannot wrap. */
  if (!lua_isnoneornil(L, 2) || (wide && a->block->context->device->f64))
    return apply(L, "mean", AVERAGE, NULL, 2);
  double total = 0;
  if (wide) {
    gpu_lua_check_no_more(L, 3, GPU_STRAY_MESSAGE, ONE_DIMENSION);
    total = sum_halves(L, a, GPU_U32, 0);
    total += 0x1p32 * sum_halves(L, a, type == GPU_I64 ? GPU_I32 : GPU_U32, 1);
  } else {
    sum(L);
    total = lua_tonumber(L, -1);
  }
  lua_pushnumber(L, total / (double)gpu_buffer_count(a));
  return 1;
}

static int minimum(lua_State *L) {
  return apply(L, "min", EXTREME, NULL, 2);
}

static int maximum(lua_State *L) {
  return apply(L, "max", EXTREME, NULL, 2);
}

static int argmin(lua_State *L) {
  return apply(L, "argmin", POSITION, NULL, 2);
}

static int argmax(lua_State *L) {
  return apply(L, "argmax", POSITION, NULL, 2);
}

static int dot(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *a = gpu_op_operand(L, state, 1, NULL);
  const gpu_buffer *b = gpu_op_operand(L, state, 2, a->block->context);
  if (!gpu_layout_same_shape(&a->layout, &b->layout))
    gpu_op_mismatch(L, a, b, "the shapes must be equal");
  return apply(L, "dot", TOTAL, b, 3);
}

const luaL_Reg gpu_reduce_methods[] = {{"sum", sum},     {"mean", mean},     {"min", minimum},
                                       {"max", maximum}, {"argmin", argmin}, {"argmax", argmax},
                                       {"dot", dot},     {NULL, NULL}};
