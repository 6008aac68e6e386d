/* sort and argsort: a radix sort from the lowest byte up. */
#include "lua/dispatch/ops.h"

#define DIGITS 256

static void run_pass(gpu_op *op, const gpu_buffer *sorted, const gpu_buffer *keys,
                     const gpu_buffer *moved, const gpu_buffer *positions, size_t shift) {
  size_t count = gpu_buffer_count(keys), groups = gpu_divide_up(count, op->group * op->steps);
  gpu_buffer *counts = gpu_op_push_flat(op, GPU_U32, DIGITS * groups);
  gpu_op_buffer(op, counts);
  gpu_op_buffer(op, keys);
  gpu_op_word(op, count);
  gpu_op_word(op, shift);
  gpu_op_launch(op, "count_digits", groups);
  gpu_buffer *sums = gpu_op_push_sums(op->L, op->state, counts);
  const gpu_buffer *buffers[] = {sorted, keys, moved, positions, sums};
  for (size_t i = 0; i < GPU_COUNT(buffers); i++) gpu_op_buffer(op, buffers[i]);
  gpu_op_word(op, count);
  gpu_op_word(op, shift);
  gpu_op_launch(op, "scatter", groups);
  gpu_op_discard(counts);
  gpu_op_discard(sums);
  lua_pop(op->L, 2);
}

static const gpu_buffer *begin(gpu_op *op, lua_State *L, const char *operation) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *keys = gpu_op_operand(L, state, 1, NULL);
  gpu_lua_check_no_more(L, 2, 0, "the order is ascending");
  lua_settop(L, 1);
  gpu_op_begin(op, L, state, keys->block->context, "sort", operation);
  op->a = keys->layout.type;
  op->steps = gpu_op_on_cpu(op) ? 65536 : 16;
  return keys;
}

static int sort(lua_State *L) {
  gpu_op op;
  const gpu_buffer *keys = begin(&op, L, "sort");
  size_t bytes = gpu_type_sizes[op.a];
  gpu_op_allow_scratch(&op, true);
  gpu_buffer *other = gpu_op_push(&op, &keys->layout);
  for (size_t pass = 0; pass < bytes; pass++)
    run_pass(&op, pass % 2 ? keys : other, pass % 2 ? other : keys, NULL, NULL, 8 * pass);
  if (bytes % 2) gpu_lua_copy(L, op.state, 1, 2);
  gpu_op_discard(other);
  gpu_op_allow_scratch(&op, false);
  lua_settop(L, 1);
  return 1;
}

static int argsort(lua_State *L) {
  gpu_op op;
  const gpu_buffer *source = begin(&op, L, "argsort");
  size_t bytes = gpu_type_sizes[op.a], count = gpu_buffer_count(source);
  gpu_buffer *positions[2], *keys[2];
  for (int i = 0; i < 2; i++) positions[i] = gpu_op_push_flat(&op, GPU_I64, count);
  for (int i = 0; i < 2; i++) keys[i] = gpu_op_push_flat(&op, op.a, count);
  for (size_t pass = 0; pass < bytes; pass++) {
    size_t to = (bytes - 1 - pass) % 2; /* so that the last pass fills the first */
    run_pass(&op, keys[to], pass ? keys[!to] : source, positions[to], positions[!to], 8 * pass);
  }
  gpu_op_discard(keys[0]);
  gpu_op_discard(keys[1]);
  gpu_op_discard(positions[1]);
  lua_settop(L, 2);
  return 1;
}

const luaL_Reg gpu_sort_methods[] = {{"sort", sort}, {"argsort", argsort}, {NULL, NULL}};
