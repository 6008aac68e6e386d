/* Running sums, and what is built on them. */
#include "lua/dispatch/ops.h"

/* Returns the number of tiles. */
static size_t begin(gpu_op *op, lua_State *L, gpu_state *state, const gpu_buffer *source,
                    const char *operation) {
  gpu_op_begin(op, L, state, source->block->context, "scan", operation);
  op->a = source->layout.type;
  op->result = gpu_type_is_float(op->a) ? op->a : GPU_I64;
  op->compute = gpu_type_computed(op->result);
  /* A tile lies in local memory; on a CPU its length bounds the rounding error of a plain loop. */
  op->steps =
      gpu_op_on_cpu(op) ? (gpu_type_is_float(op->a) ? 64 : 1024) : 64 / gpu_type_sizes[op->compute];
  return gpu_divide_up(gpu_buffer_count(source), op->group * op->steps);
}

/* Pushes the sum up to the end of each tile. */
static gpu_buffer *push_tile_sums(gpu_op *op, const gpu_buffer *source, size_t tiles) {
  gpu_buffer *totals = gpu_op_push_flat(op, op->compute, tiles);
  gpu_op_buffer(op, totals);
  gpu_op_buffer(op, source);
  gpu_op_word(op, gpu_buffer_count(source));
  gpu_op_launch(op, "totals", tiles);
  gpu_buffer *sums = gpu_op_push_sums(op->L, op->state, totals);
  gpu_op_discard(totals);
  return sums;
}

void gpu_op_push_flagged(lua_State *L, gpu_state *state, const gpu_buffer *source,
                         const gpu_buffer *flags) {
  gpu_op op;
  size_t tiles = begin(&op, L, state, flags, "filter");
  if (tiles == 0) {
    gpu_op_push_flat(&op, source->layout.type, 0);
    return;
  }
  op.b = gpu_type_as_bits(source->layout.type);
  gpu_buffer *before = push_tile_sums(&op, flags, tiles);
  gpu_op_push_last(&op, before);
  gpu_op_buffer(&op, gpu_op_push_flat(&op, source->layout.type, (size_t)lua_tointeger(L, -1)));
  gpu_op_buffer(&op, flags);
  gpu_op_buffer(&op, source);
  gpu_op_buffer(&op, before);
  gpu_op_word(&op, gpu_buffer_count(source));
  gpu_op_launch(&op, "compact", tiles);
  gpu_op_discard(before);
}

gpu_buffer *gpu_op_push_sums(lua_State *L, gpu_state *state, const gpu_buffer *source) {
  gpu_op op;
  size_t count = gpu_buffer_count(source), tiles = begin(&op, L, state, source, "cumsum");
  gpu_buffer *result = gpu_op_push_flat(&op, op.result, count);
  int index = lua_gettop(L);
  gpu_buffer *before = tiles > 1 ? push_tile_sums(&op, source, tiles) : NULL;
  gpu_op_buffer(&op, result);
  gpu_op_buffer(&op, source);
  gpu_op_buffer(&op, before);
  gpu_op_word(&op, count);
  gpu_op_launch(&op, "scan", tiles);
  if (before) gpu_op_discard(before);
  lua_settop(L, index);
  return result;
}

static int cumsum(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_check_no_more(L, 2, 0, "it runs over all elements");
  gpu_op_push_sums(L, state, gpu_op_operand(L, state, 1, NULL));
  return 1;
}

const luaL_Reg gpu_scan_methods[] = {{"cumsum", cumsum}, {NULL, NULL}};
