/* take and transpose. */
#include "lua/dispatch/ops.h"

#define TILE_SIDE 32

static const gpu_buffer *begin(gpu_op *op, lua_State *L, const char *operation) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *source = gpu_op_operand(L, state, 1, NULL);
  gpu_op_begin(op, L, state, source->block->context, "arrange", operation);
  op->a = op->result = gpu_type_as_bits(source->layout.type);
  return source;
}

static int take(lua_State *L) {
  gpu_op op;
  const gpu_buffer *source = begin(&op, L, "take");
  gpu_lua_check_no_more(L, 3, GPU_STRAY_MESSAGE, "take picks along the first dimension");
  lua_settop(L, 2);
  if (lua_istable(L, 2)) {
    gpu_layout listed = {.type = GPU_I64};
    gpu_lua_measure_table(L, 2, &listed);
    gpu_op_push(&op, &listed);
    gpu_lua_write(L, op.state, 3, 2);
    lua_replace(L, 2);
  } else if (!lua_isuserdata(L, 2)) {
    luaL_typeerror(L, 2, "buffer or table of indices");
  }
  const gpu_buffer *indices = gpu_op_operand(L, op.state, 2, op.context);
  gpu_layout layout = indices->layout;
  if (gpu_type_is_float(layout.type))
    gpu_op_mismatch(L, source, indices, "indices must be integers");
  if (layout.rank + source->layout.rank - 1 > GPU_MAX_RANK)
    gpu_op_mismatch(L, source, indices, "the result would have more than 8 dimensions");
  op.b = layout.type;
  layout.type = source->layout.type;
  size_t width = 1;
  for (int d = 1; d < source->layout.rank; d++)
    width *= layout.shape[layout.rank++] = source->layout.shape[d];
  const gpu_buffer *result = gpu_op_push(&op, &layout);
  size_t count = gpu_buffer_count(result), groups = gpu_op_spread(&op, count);
  gpu_op_buffer(&op, result);
  gpu_op_buffer(&op, source);
  gpu_op_buffer(&op, indices);
  gpu_op_word(&op, count);
  gpu_op_word(&op, source->layout.shape[0]);
  gpu_op_word(&op, width);
  gpu_op_status(&op, "index %i is out of range for a length of %i");
  gpu_op_launch(&op, "take", groups);
  return 1;
}

static int transpose(lua_State *L) {
  gpu_op op;
  const gpu_buffer *source = begin(&op, L, "transpose");
  gpu_lua_check_no_more(L, 2, 0, "transpose exchanges rows and columns");
  char text[GPU_LAYOUT_TEXT_SIZE];
  if (source->layout.rank != 2)
    gpu_lua_bad_argument(L, 1, "two dimensions expected, got %s",
                         gpu_layout_text(&source->layout, text));
  size_t rows = source->layout.shape[0], columns = source->layout.shape[1];
  gpu_op_buffer(&op, gpu_op_push(&op, &(gpu_layout){source->layout.type, 2, {columns, rows}}));
  gpu_op_buffer(&op, source);
  gpu_op_word(&op, rows);
  gpu_op_word(&op, columns);
  gpu_op_launch(&op, "transpose",
                gpu_divide_up(rows, TILE_SIDE) * gpu_divide_up(columns, TILE_SIDE));
  return 1;
}

const luaL_Reg gpu_arrange_methods[] = {{"take", take}, {"transpose", transpose}, {NULL, NULL}};
