/* reduce: a script's function over all the elements, in their order. */
#include "lua/dispatch/apply.h"

#define GPU_RUN 16 /* neighbours that one item folds */
#define CPU_RUN 1024

enum { SOURCE = GPU_CALL_ARGUMENTS, INITIAL };

/* Pushes one result for each run of the source, or of `partials`. */
static gpu_buffer *push_pass(gpu_applying *self, const gpu_buffer *partials, size_t run,
                             size_t span, uint64_t initial) {
  gpu_op *op = &self->op;
  const gpu_buffer *source = lua_touserdata(op->L, SOURCE);
  size_t count = gpu_buffer_count(partials ? partials : source), runs = gpu_divide_up(count, run);
  gpu_buffer *result = gpu_op_push_flat(op, op->result, runs);
  for (;;) {
    gpu_plan *plan = gpu_apply_plan(self, true);
    if (plan->result != op->result)
      gpu_lua_fail(op->L, GPU_NOT_ALLOWED, "an upvalue changed its type during 'reduce'");
    gpu_op_buffer(op, result);
    gpu_op_buffer(op, source);
    gpu_op_buffer(op, partials);
    const uint64_t words[] = {count, run, span, initial};
    for (size_t i = 0; i < GPU_COUNT(words); i++) gpu_op_word(op, words[i]);
    if (gpu_apply_launch(self, plan, gpu_divide_up(runs, op->group))) return result;
  }
}

static int reduce(lua_State *L) {
  const gpu_buffer *source = gpu_op_operand(L, gpu_lua_state(L), 1, NULL);
  luaL_checktype(L, GPU_CALL_FUNCTION, LUA_TFUNCTION);
  luaL_argcheck(L, !lua_isnone(L, 3), 3, "number expected, got no value; give an initial value");
  luaL_checktype(L, 3, LUA_TNUMBER);
  gpu_lua_check_no_more(L, 4, GPU_STRAY_MESSAGE, "reduce runs over all elements");
  lua_settop(L, 3);
  if (source->bytes == 0) return 1;
  lua_pushvalue(L, 1);
  lua_insert(L, SOURCE);
  gpu_applying self;
  gpu_op *op = &self.op;
  gpu_apply_begin(&self, L, source->block->context, "reduce",
                  lua_isinteger(L, INITIAL) ? GPU_NO_TYPE : GPU_F32, SOURCE);
  op->result = gpu_apply_plan(&self, false)->result;
  uint64_t initial = 0;
  if (!gpu_lua_to_element(L, INITIAL, op->result, &initial))
    gpu_lua_bad_argument(L, 3, "%s", gpu_lua_push_misfit(L, INITIAL, op->result, ""));
  size_t run = gpu_op_on_cpu(op) ? CPU_RUN : GPU_RUN;
  gpu_buffer *partials = NULL;
  for (size_t span = 1; !partials || gpu_buffer_count(partials) > 1; span *= run) {
    gpu_buffer *next = push_pass(&self, partials, run, span, initial);
    if (partials) gpu_op_discard(partials);
    partials = next;
  }
  gpu_op_push_last(op, partials);
  gpu_op_discard(partials);
  return 1;
}

const luaL_Reg gpu_fold_methods[] = {{"reduce", reduce}, {NULL, NULL}};
