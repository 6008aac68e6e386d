/* map, assign and filter: a script's function on each element. */
#include "lua/dispatch/apply.h"

#define CPU_GROUPS 64 /* at least, where it can: the function may be slow and its buffer short */
#define CPU_PACKS 512 /* at most, for each of them */

typedef struct {
  gpu_applying applying;
  gpu_context *context;
  gpu_layout layout; /* of the result */
  int count;
  const gpu_buffer *inputs[GPU_MAX_INPUTS];
} mapping;

static void add_input(mapping *self, lua_State *L, int index, const gpu_buffer *target) {
  const gpu_state *state = gpu_lua_state(L);
  if (!gpu_lua_test(L, state, index, GPU_SLOT_BUFFER))
    gpu_lua_bad_argument(L, index, "buffer or number expected, got %s",
                         gpu_lua_type_name(L, index));
  if (self->count == GPU_MAX_INPUTS)
    gpu_lua_bad_argument(L, index, "at most %d buffers expected", GPU_MAX_INPUTS);
  const gpu_buffer *input = gpu_op_operand(L, state, index, self->context);
  if (!self->context) self->layout = input->layout;
  self->context = input->block->context;
  bool fits = gpu_layout_broadcast(&self->layout, &input->layout);
  if (target && !(fits && gpu_layout_same_shape(&self->layout, &target->layout)))
    gpu_op_mismatch_at(L, index, target, input, "the second must broadcast to the first's shape");
  for (int i = 0; !fits && i < self->count; i++) {
    gpu_layout earlier = self->inputs[i]->layout;
    if (!gpu_layout_broadcast(&earlier, &input->layout))
      gpu_op_mismatch_at(L, index, self->inputs[i], input, GPU_BROADCAST_RULE);
  }
  self->inputs[self->count++] = input;
}

/* Checks the function at `function` and the operands after it. */
static void add_operands(mapping *self, lua_State *L, int function, const gpu_buffer *target) {
  if (!lua_isfunction(L, function) && gpu_lua_test(L, gpu_lua_state(L), function, GPU_SLOT_BUFFER))
    gpu_lua_bad_argument(L, function, "function expected, got buffer; %s",
                         target ? "write copies a buffer" : "the function comes first");
  luaL_checktype(L, function, LUA_TFUNCTION);
  for (int index = function + 1; index <= lua_gettop(L); index++)
    if (lua_type(L, index) != LUA_TNUMBER) add_input(self, L, index, target);
}

static bool launch(mapping *self, gpu_plan *plan, const gpu_buffer *result) {
  gpu_op *op = &self->applying.op;
  size_t count = gpu_buffer_count(result), steps = 1;
  if (gpu_op_on_cpu(op)) steps = gpu_divide_up(count, CPU_GROUPS * plan->lanes);
  if (steps > CPU_PACKS) steps = CPU_PACKS;
  bool dense = true;
  gpu_op_buffer(op, result);
  for (int i = 0; i < self->count; i++) {
    gpu_op_buffer(op, self->inputs[i]);
    dense = dense && gpu_buffer_count(self->inputs[i]) == count;
  }
  gpu_op_word(op, count);
  gpu_op_word(op, steps);
  gpu_broadcast shape;
  gpu_op_broadcast(op, &shape, dense ? NULL : &self->layout, self->inputs, self->count);
  return gpu_apply_launch(&self->applying, plan,
                          gpu_divide_up(count, op->group * steps * plan->lanes));
}

/* Allocating can run a finalizer that changes an upvalue, and with it the type of the result. */
static gpu_buffer *push_result(mapping *self) {
  gpu_buffer *result = NULL;
  for (;;) {
    gpu_plan *plan = gpu_apply_plan(&self->applying, result != NULL);
    if (!result || result->layout.type != plan->result) {
      if (result) lua_pop(self->applying.op.L, 1);
      self->layout.type = plan->result;
      result = gpu_op_push(&self->applying.op, &self->layout);
      if (result->bytes == 0) return result;
    } else if (launch(self, plan, result)) {
      return result;
    }
  }
}

int gpu_lua_map(lua_State *L) {
  bool typed = lua_type(L, 1) == LUA_TSTRING;
  gpu_type type = typed ? gpu_lua_check_type(L, 1) : GPU_NO_TYPE;
  mapping self;
  self.context = NULL;
  self.count = 0;
  add_operands(&self, L, 1 + typed, NULL);
  luaL_argcheck(L, self.count > 0, 2 + typed, "at least one buffer expected");
  if (!typed) {
    lua_pushnil(L);
    lua_insert(L, GPU_CALL_KERNEL);
  }
  gpu_apply_begin(&self.applying, L, self.context, "map", type, lua_gettop(L));
  push_result(&self);
  return 1;
}

/* For the methods whose buffer is the function's first operand. */
static gpu_buffer *push_own_result(lua_State *L, const char *kind) {
  mapping self;
  self.context = NULL;
  self.count = 0;
  gpu_lua_check_buffer(L, gpu_lua_state(L), 1);
  add_input(&self, L, 1, NULL);
  add_operands(&self, L, GPU_CALL_FUNCTION, NULL);
  lua_pushvalue(L, 1);
  lua_insert(L, GPU_CALL_ARGUMENTS);
  gpu_apply_begin(&self.applying, L, self.context, kind, GPU_NO_TYPE, lua_gettop(L));
  return push_result(&self);
}

static int map(lua_State *L) {
  push_own_result(L, "map");
  return 1;
}

static int filter(lua_State *L) {
  luaL_argcheck(L, lua_gettop(L) < 3, 3, "nothing expected; the function can use upvalues");
  gpu_buffer *flags = push_own_result(L, "filter");
  gpu_state *state = gpu_lua_state(L);
  gpu_op_push_flagged(L, state, gpu_lua_check_buffer(L, state, GPU_CALL_ARGUMENTS), flags);
  gpu_op_discard(flags);
  return 1;
}

static bool overlap(const gpu_buffer *a, const gpu_buffer *b) {
  return a->block && b->block &&
         gpu_ranges_overlap((gpu_range){a->block, a->offset, a->bytes},
                            (gpu_range){b->block, b->offset, b->bytes});
}

/* Whether one item could read what another writes. The function can read an upvalue anywhere. */
static bool has_hazard(const mapping *self, const gpu_plan *plan, const gpu_buffer *target) {
  for (int i = 0; i < self->count; i++) {
    const gpu_buffer *input = self->inputs[i];
    if (overlap(input, target) &&
        (input->block != target->block || input->offset != target->offset ||
         input->bytes != target->bytes || gpu_buffer_count(input) != gpu_buffer_count(target)))
      return true;
  }
  for (const gpu_read *read = plan->reads; read < plan->reads + plan->read_count; read++)
    if (read->buffer && overlap(read->buffer, target)) return true;
  return false;
}

static int assign(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *target = gpu_op_operand(L, state, 1, NULL);
  mapping self;
  self.context = target->block->context;
  self.layout = target->layout;
  self.count = 0;
  add_operands(&self, L, GPU_CALL_FUNCTION, target);
  int last = lua_gettop(L), kept = last + 1;
  lua_pushvalue(L, 1);
  gpu_apply_begin(&self.applying, L, self.context, "map", target->layout.type, last);
  for (bool done = false; !done;) {
    gpu_plan *plan = gpu_apply_plan(&self.applying, target->bytes > 0);
    if (has_hazard(&self, plan, target)) {
      gpu_op_allow_scratch(&self.applying.op, true);
      gpu_buffer *result = push_result(&self);
      gpu_op_allow_scratch(&self.applying.op, false);
      gpu_lua_copy(L, state, kept, kept + 1);
      gpu_op_discard(result);
      break;
    }
    done = target->bytes == 0 || launch(&self, plan, target);
  }
  lua_settop(L, kept);
  return 1;
}

const luaL_Reg gpu_map_methods[] = {
    {"map", map}, {"assign", assign}, {"filter", filter}, {NULL, NULL}};
