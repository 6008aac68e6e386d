/* The operators, between buffers or with a number. */
#include "lua/dispatch/ops.h"

typedef enum { WRAPS, DIVIDES, MAKES_FLOAT } manner;

/* Once for each line of the script's, on each device. */
static GPU_RARE void warn_of_wrapping(const gpu_op *op, lua_Integer value) {
  lua_State *L = op->L;
  const char *type = gpu_type_names[op->result];
  lua_Debug caller;
  gpu_op_find_caller(L, &caller);
  const char *place = lua_pushfstring(L, "%s:%d:", caller.short_src, caller.currentline);
  const char *key = lua_pushfstring(L, "%s %s %s", place, type, op->context->device->id);
  gpu_op_log_once(op, GPU_LOG_WARNING, key,
                  lua_pushfstring(L,
                                  "%s %s cannot hold %I, so the result wraps; convert the buffer "
                                  "to a wider type first, as in b:convert \"i64\"",
                                  place, type, value));
  lua_pop(L, 3);
}

/* The number at `index`, in the type that is computed in. */
static uint64_t read_number(const gpu_op *op, int index, manner kind) {
  lua_State *L = op->L;
  gpu_type type = op->compute;
  uint64_t bits = 0;
  if (gpu_type_is_float(type)) {
    if (gpu_lua_to_element(L, index, type, &bits)) return bits;
  } else {
    lua_Integer value = lua_tointeger(L, index);
    if (kind == DIVIDES && index == 2 && value == 0)
      luaL_error(L, "attempt to divide integers by zero");
    bool fits = gpu_write_integer(type, &bits, value);
    if (!fits && kind == WRAPS) warn_of_wrapping(op, value);
    if (fits || kind == WRAPS) return (uint64_t)value;
  }
  gpu_lua_bad_argument(L, index, "%s", gpu_lua_push_misfit(L, index, type, ""));
}

static GPU_FLAT int apply(lua_State *L, const char *operation, manner kind) {
  gpu_state *state = gpu_lua_state(L);
  const int types[] = {lua_type(L, 1), lua_type(L, 2)};
  int number = types[1] == LUA_TNUMBER ? 2 : types[0] == LUA_TNUMBER ? 1 : 0;
  for (int index = 1; !number && index <= 2; index++)
    if (types[index - 1] != LUA_TUSERDATA)
      gpu_lua_bad_argument(L, index, "buffer or number expected, got %s",
                           gpu_lua_type_name(L, index));
  const gpu_buffer *first = gpu_op_operand(L, state, number == 1 ? 2 : 1, NULL);
  gpu_context *context = first->block->context;
  gpu_layout layout = first->layout;
  const gpu_buffer *operands[2] = {number == 1 ? NULL : first, number == 1 ? first : NULL};
  if (!number) {
    operands[1] = gpu_op_operand(L, state, 2, context);
    layout.type = gpu_op_common_type(L, first, operands[1]);
    if (!gpu_layout_broadcast(&layout, &operands[1]->layout))
      gpu_op_mismatch(L, first, operands[1], GPU_BROADCAST_RULE);
  }
  if (kind == MAKES_FLOAT || (number && !lua_isinteger(L, number)))
    layout.type = gpu_type_as_float(layout.type);

  gpu_op op;
  gpu_op_begin(&op, L, state, context, "arithmetic", operation);
  if (operands[0]) op.a = operands[0]->layout.type;
  if (operands[1]) op.b = operands[1]->layout.type;
  op.result = layout.type;
  op.compute = gpu_type_computed(layout.type);
  uint64_t bits = number ? read_number(&op, number, kind) : 0;
  const gpu_buffer *result = gpu_op_push(&op, &layout);
  size_t count = gpu_buffer_count(result), groups = gpu_op_spread(&op, count);
  gpu_op_buffer(&op, result);
  gpu_op_buffer(&op, operands[0]);
  gpu_op_buffer(&op, operands[1]);
  gpu_op_word(&op, bits);
  gpu_op_word(&op, count);
  bool flat = !operands[0] || !operands[1] ||
              (gpu_buffer_count(operands[0]) == count && gpu_buffer_count(operands[1]) == count);
  gpu_broadcast shape;
  if (!flat) gpu_op_broadcast(&op, &shape, &layout, operands, 2);
  gpu_op_launch(&op, flat ? "flat" : "strided", groups);
  return 1;
}

static int add(lua_State *L) {
  return apply(L, "add", WRAPS);
}

static int subtract(lua_State *L) {
  return apply(L, "subtract", WRAPS);
}

static int multiply(lua_State *L) {
  return apply(L, "multiply", WRAPS);
}

static int divide(lua_State *L) {
  return apply(L, "divide", MAKES_FLOAT);
}

static int floor_divide(lua_State *L) {
  return apply(L, "floor_divide", DIVIDES);
}

static int modulo(lua_State *L) {
  return apply(L, "modulo", DIVIDES);
}

static int power(lua_State *L) {
  bool squares = lua_type(L, 2) == LUA_TNUMBER && lua_tonumber(L, 2) == 2;
  return apply(L, squares ? "square" : "power", MAKES_FLOAT);
}

static int negate(lua_State *L) {
  lua_settop(L, 1);
  lua_pushinteger(L, 0);
  return apply(L, "negate", WRAPS);
}

const luaL_Reg gpu_arithmetic_metamethods[] = {
    {"__add", add},    {"__sub", subtract},      {"__mul", multiply},
    {"__div", divide}, {"__idiv", floor_divide}, {"__mod", modulo},
    {"__pow", power},  {"__unm", negate},        {NULL, NULL}};
