/* range, random and normal. */
#include "lua/dispatch/ops.h"

#include <math.h>

static int fill(gpu_op *op, const gpu_layout *layout, const char *kernel, uint64_t first,
                uint64_t second) {
  const gpu_buffer *result = gpu_op_push(op, layout);
  size_t count = gpu_buffer_count(result);
  op->result = layout->type;
  op->lanes = gpu_type_sizes[op->result] == 8 ? 2 : 4;
  op->steps = gpu_op_on_cpu(op) ? 1024 : 4;
  gpu_op_buffer(op, result);
  gpu_op_word(op, count);
  gpu_op_word(op, first);
  gpu_op_word(op, second);
  gpu_op_launch(op, kernel, gpu_divide_up(count, op->group * op->steps * op->lanes));
  return 1;
}

static void check_fits(lua_State *L, int argument, gpu_type type) {
  uint64_t element;
  if (!gpu_lua_to_element(L, -1, type, &element))
    luaL_argerror(L, argument, gpu_lua_push_misfit(L, -1, type, ""));
  lua_pop(L, 1);
}

/* Each gives the count of a numeric `for`, and its start and step in the computed type. */
static size_t count_integers(lua_State *L, int first, gpu_type type, uint64_t words[2]) {
  lua_Integer start = luaL_checkinteger(L, first), last = luaL_checkinteger(L, first + 1);
  lua_Integer step = luaL_optinteger(L, first + 2, 1);
  words[0] = (uint64_t)start;
  words[1] = (uint64_t)step;
  if (step > 0 ? start > last : start < last) return 0;
  uint64_t steps = step > 0 ? ((uint64_t)last - words[0]) / words[1]
                            : (words[0] - (uint64_t)last) / (0 - words[1]);
  luaL_argcheck(L, steps < PTRDIFF_MAX, first + 1, "the range is too long");
  for (int end = 0; end < 2; end++) {
    uint64_t value = end ? words[0] + steps * words[1] : words[0];
    lua_pushinteger(L, (lua_Integer)value);
    check_fits(L, first + end, type);
  }
  return (size_t)steps + 1;
}

static size_t count_floats(lua_State *L, int first, const gpu_op *op, gpu_type type,
                           uint64_t words[2]) {
  double start = luaL_checknumber(L, first), last = luaL_checknumber(L, first + 1);
  double step = luaL_optnumber(L, first + 2, 1), steps = (last - start) / step;
  luaL_argcheck(L, isfinite(step) && isfinite(steps) && steps < 0x1p62, first + 1,
                "a finite range expected");
  for (int end = 0; end < 2; end++) {
    lua_pushnumber(L, end ? last : start);
    check_fits(L, first + end, type);
  }
  gpu_write_float(op->compute, &words[0], start);
  gpu_write_float(op->compute, &words[1], step);
  /* 0.3 / 0.1 falls just short of 3, and the user means it to get there. */
  return steps < 0 ? 0 : (size_t)(steps * (1 + 0x1p-50)) + 1;
}

int gpu_make_range(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_layout layout = {gpu_lua_check_type(L, first), 1, {0}};
  luaL_argcheck(L, luaL_optnumber(L, first + 3, 1) != 0, first + 3, "the step is zero");
  gpu_lua_check_no_more(L, first + 4, GPU_STRAY_MESSAGE, "a range has a first, a last and a step");
  gpu_op op;
  gpu_op_begin(&op, L, state, gpu_lua_context(L, state, context), "generate", "range");
  uint64_t words[2] = {0, 0};
  if (gpu_type_is_float(layout.type)) {
    op.compute = op.context->device->f64 ? GPU_F64 : gpu_type_computed(layout.type);
    layout.shape[0] = count_floats(L, first + 1, &op, layout.type, words);
  } else {
    op.compute = GPU_I64;
    layout.shape[0] = count_integers(L, first + 1, layout.type, words);
  }
  return fill(&op, &layout, "range", words[0], words[1]);
}

static int draw(lua_State *L, gpu_state *state, gpu_context *context, int first,
                const char *kernel) {
  gpu_layout layout = {.type = gpu_lua_check_type(L, first)};
  luaL_argcheck(L, gpu_type_is_float(layout.type), first,
                "f16, f32 or f64 expected; scale and convert for integers");
  gpu_lua_check_shape(L, state, first + 1, &layout);
  gpu_op op;
  gpu_op_begin(&op, L, state, gpu_lua_context(L, state, context), "generate", "random");
  op.compute = gpu_type_computed(layout.type);
  return fill(&op, &layout, kernel, state->session.seed, state->session.draws++);
}

int gpu_make_random(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  return draw(L, state, context, first, "uniform_numbers");
}

int gpu_make_normal(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  return draw(L, state, context, first, "normal_numbers");
}
