/* Finding the kernel of a function that is applied to elements, and launching it. */
#include "lua/dispatch/apply.h"

#include "lua/kernel/function.h"
#include "lua/kernel/globals.h"
#include "lua/kernel/queue.h"
#include "lua/kernel/variants.h"

#include <string.h>

#define MOST_KEPT 1024 /* kernels; a script that loads functions without end must not grow */

typedef struct {
  luaL_Buffer text;
  bool open;
} key;

/* lua_dump wants its function on top, so the buffer can only be opened once it has begun. */
static int add_to_key(lua_State *L, const void *piece, size_t size, void *data) {
  key *made = data;
  if (!made->open) luaL_buffinit(L, &made->text);
  made->open = true;
  luaL_addlstring(&made->text, piece, size);
  return 0;
}

static gpu_type operand_type(const gpu_op *op, int index) {
  const gpu_buffer *buffer = lua_touserdata(op->L, index);
  return buffer ? buffer->layout.type : GPU_NO_TYPE;
}

/* The closures of one function have one dump. A built-in has no lines to blame a failure on, so it
 * is told apart by those of its callers. */
static void push_key(const gpu_applying *self, const lua_Debug *caller) {
  const gpu_op *op = &self->op;
  lua_State *L = op->L;
  key made;
  made.open = false;
  lua_pushvalue(L, GPU_CALL_FUNCTION);
  if (caller) {
    const uintptr_t words[] = {(uintptr_t)lua_tocfunction(L, -1), (uintptr_t)caller->currentline};
    add_to_key(L, words, sizeof words, &made);
    luaL_addstring(&made.text, caller->short_src);
  } else {
    lua_dump(L, add_to_key, &made, false);
  }
  const uintptr_t words[] = {(uintptr_t)op->context, (uintptr_t)op->operation, op->result};
  add_to_key(L, words, sizeof words, &made);
  for (int index = GPU_CALL_ARGUMENTS; index <= self->last; index++)
    luaL_addchar(&made.text, (char)operand_type(op, index));
  luaL_pushresult(&made.text);
  lua_remove(L, -2);
}

static void push_operation(const gpu_applying *self, const lua_Debug *caller) {
  const gpu_op *op = &self->op;
  lua_State *L = op->L;
  lua_newtable(L);
  gpu_lua_set_text(L, "kind", op->operation);
  gpu_lua_set_text(L, "result", gpu_type_names[op->result]);
  gpu_lua_set_integer(L, "group", op->group);
  lua_newtable(L);
  for (int index = GPU_CALL_ARGUMENTS; index <= self->last; index++) {
    gpu_type type = operand_type(op, index);
    if (type == GPU_NO_TYPE)
      lua_pushboolean(L, false);
    else
      lua_pushstring(L, gpu_type_names[type]);
    lua_rawseti(L, -2, index - GPU_CALL_FUNCTION);
  }
  lua_setfield(L, -2, "operands");
  if (!caller) return;
  lua_newtable(L);
  gpu_lua_set_text(L, "file", caller->short_src);
  gpu_lua_set_integer(L, "line", (uint64_t)caller->currentline);
  lua_setfield(L, -2, "place");
}

/* Takes a key and its kernel, on top of the state's table, and leaves them there. That table has
 * its count at 1. */
static void keep(lua_State *L, gpu_state *state) {
  lua_rawgeti(L, -3, 1);
  lua_Integer count = lua_tointeger(L, -1) % MOST_KEPT;
  lua_pop(L, 1);
  if (count == 0) {
    lua_newtable(L);
    lua_copy(L, -1, -4);
    gpu_lua_set_slot(L, state, GPU_SLOT_APPLIED);
  }
  lua_pushinteger(L, count + 1);
  lua_rawseti(L, -4, 1);
  lua_pushvalue(L, -2);
  lua_pushvalue(L, -2);
  lua_rawset(L, -5);
}

void gpu_apply_begin(gpu_applying *self, lua_State *L, gpu_context *context, const char *kind,
                     gpu_type result, int last) {
  gpu_state *state = gpu_lua_state(L);
  gpu_op_begin(&self->op, L, state, context, "apply", kind);
  self->op.result = result;
  self->last = last;
  self->attempt = 0;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_Debug place, *caller = lua_iscfunction(L, GPU_CALL_FUNCTION) ? &place : NULL;
  if (caller) gpu_op_find_caller(L, caller);
  gpu_lua_push_slot(L, state, GPU_SLOT_APPLIED);
  push_key(self, caller);
  lua_pushvalue(L, -1);
  if (lua_rawget(L, -3) == LUA_TNIL) {
    lua_pop(L, 1);
    push_operation(self, caller);
    gpu_lua_push_applied(L, state, context, kind);
    keep(L, state);
  }
  lua_replace(L, GPU_CALL_KERNEL);
  lua_pop(L, 2);
  gpu_lua_fetch_globals(L);
}

gpu_plan *gpu_apply_plan(const gpu_applying *self, bool built) {
  return gpu_lua_plan_applied(self->op.L, self->op.state, self->last, built);
}

bool gpu_apply_launch(gpu_applying *self, gpu_plan *plan, size_t groups) {
  gpu_op *op = &self->op;
  gpu_launch launch,
      given = {.dimensions = 1, .size = {groups * op->group, 1, 1}, .group = {op->group, 1, 1}};
  gpu_plan_shape(plan, &given, &launch);
  int count = gpu_op_take_arguments(op, plan->blocks);
  memcpy(plan->arguments, op->arguments, (size_t)count * sizeof *op->arguments);
  bool queued = gpu_lua_queue_plan(op->L, op->state, plan, &launch, false, self->attempt);
  self->attempt = queued ? 0 : self->attempt + 1;
  return queued;
}
