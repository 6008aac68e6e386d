#include "lua/dispatch/fuse.h"

#include "core/block/block.h"
#include "lua/buffer/arguments.h"
#include "lua/buffer/reach.h"
#include "lua/buffer/tape.h"
#include "lua/held.h"

#include <math.h>

#define FUNCTION lua_upvalueindex(2)
#define MOST_EXPECTED 512 /* buffers that a call is given room for, if the last one made them */

typedef struct {
  int made;          /* the set, on the stack */
  lua_Integer since; /* the first nested call whose buffers count */
} sparing;

static void spare(lua_State *L, const gpu_state *state, void *user) {
  const sparing *self = user;
  const gpu_buffer *buffer = gpu_lua_test(L, state, -1, GPU_SLOT_BUFFER);
  if (!buffer || !gpu_buffer_is_live(buffer) || !(buffer->block->marks & GPU_MADE)) return;
  lua_pushvalue(L, -1);
  lua_rawget(L, self->made);
  if (lua_tointeger(L, -1) >= self->since) buffer->block->marks &= ~(unsigned)GPU_MADE;
  lua_pop(L, 1);
}

/* Takes the state, the function, and the values that its buffers may be reached from. The set in
 * GPU_SLOT_MADE also has the functions and the tables that nested calls were given, which keep what
 * such a call may have put there. */
static int expire(lua_State *L) {
  gpu_state *state = lua_touserdata(L, 1);
  int made = lua_gettop(L) + 1, key = made + 1;
  gpu_lua_push_slot(L, state, GPU_SLOT_MADE);
  gpu_lua_reach(L, state, 2, 3, made - 1, spare, &(sparing){made, 0});
  for (lua_pushnil(L); lua_next(L, made); lua_pop(L, 1))
    if (!lua_isuserdata(L, key))
      gpu_lua_reach(L, state, key, 1, 0, spare,
                    &(sparing){made, lua_istable(L, key) ? lua_tointeger(L, -1) : 0});
  state->last_made = 0;
  for (lua_pushnil(L); lua_next(L, made); lua_pop(L, 1)) {
    state->last_made += state->last_made < MOST_EXPECTED;
    gpu_buffer *buffer = gpu_lua_test(L, state, key, GPU_SLOT_BUFFER);
    if (!buffer || !gpu_buffer_is_live(buffer) || !(buffer->block->marks & GPU_MADE) ||
        buffer->block->share.known)
      continue;
    gpu_block_drop(buffer->block);
    buffer->block = NULL;
    buffer->expired = true;
  }
  return 0;
}

static int run_the_rest(lua_State *L) {
  gpu_lua_settle_last(L, lua_touserdata(L, 1));
  return 0;
}

/* Calls `step` with the state, the function and all on the stack. Unless there was a failure
 * before, its error is left on top. */
static bool finish_with(lua_State *L, gpu_state *state, lua_CFunction step, bool ok) {
  int count = lua_gettop(L);
  if (!lua_checkstack(L, count + 3)) count = 0;
  lua_pushcfunction(L, step);
  lua_pushlightuserdata(L, state);
  lua_pushvalue(L, FUNCTION);
  for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
  if (lua_pcall(L, count + 2, 0, 0) == LUA_OK) return ok;
  if (!ok) lua_pop(L, 1);
  return false;
}

static void push_call(lua_State *L, int count) {
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  lua_pushvalue(L, FUNCTION);
  for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
}

/* Each of these calls the function with the first `count` values, and pushes its results. */
static void call_outermost(lua_State *L, gpu_state *state, int count) {
  int before = lua_gettop(L) + 1;
  lua_createtable(L, 0, state->last_made);
  gpu_lua_make_weak(L, "k");
  push_call(L, count);
  /* A recording suspends the fused call around it, which needs its own set back. */
  gpu_lua_push_slot(L, state, GPU_SLOT_MADE);
  int outer = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_pushvalue(L, before);
  gpu_lua_set_slot(L, state, GPU_SLOT_MADE);
  lua_remove(L, before);
  state->fusing = true;
  bool ok = lua_pcall(L, count, LUA_MULTRET, 0) == LUA_OK;
  if (!lua_checkstack(L, LUA_MINSTACK)) { /* only results can have filled the stack */
    lua_settop(L, before - 1);
    lua_pushliteral(L, "not enough memory");
    ok = false;
  }
  ok = finish_with(L, state, expire, ok);
  ok = finish_with(L, state, run_the_rest, ok);
  state->fusing = false;
  lua_rawgeti(L, LUA_REGISTRYINDEX, outer);
  gpu_lua_set_slot(L, state, GPU_SLOT_MADE);
  luaL_unref(L, LUA_REGISTRYINDEX, outer);
  if (!ok) lua_error(L);
}

static void call_nested(lua_State *L, gpu_state *state, int count) {
  push_call(L, count);
  state->nested_calls++;
  for (int index = -1 - count; gpu_lua_is_holding(state) && index < 0; index++) {
    if (index > -1 - count && !lua_istable(L, index)) continue;
    lua_pushvalue(L, index);
    gpu_lua_push_slot(L, state, GPU_SLOT_MADE);
    lua_pushvalue(L, -2);
    bool is_new = lua_rawget(L, -2) == LUA_TNIL;
    lua_pop(L, 2);
    if (is_new) gpu_lua_note_made(L, state);
    lua_pop(L, 1);
  }
  lua_call(L, count, LUA_MULTRET);
}

/* The table at `*user` gets, for each holder, a table of its numbers. */
static void note_number(lua_State *L, const gpu_state *state, void *user) {
  (void)state;
  int numbers = *(int *)user, value = lua_gettop(L);
  if (lua_isnil(L, value - 2)) return;
  lua_pushvalue(L, value - 2);
  if (lua_rawget(L, numbers) == LUA_TNIL) {
    lua_newtable(L);
    lua_pushvalue(L, value - 2);
    lua_pushvalue(L, -2);
    lua_rawset(L, numbers);
  }
  lua_pushvalue(L, value - 1);
  lua_pushvalue(L, value);
  if (lua_type(L, value) == LUA_TNUMBER) lua_rawset(L, -3);
  lua_settop(L, value);
}

static void compare_number(lua_State *L, const gpu_state *state, void *user) {
  (void)state;
  int value = lua_gettop(L);
  if (lua_type(L, value) != LUA_TNUMBER) return;
  lua_pushvalue(L, value - 2);
  bool same = lua_rawget(L, *(int *)user) == LUA_TNIL;
  if (!same) {
    lua_pushvalue(L, value - 1);
    lua_rawget(L, -2);
    same =
        lua_rawequal(L, value, -1) || (isnan(lua_tonumber(L, value)) && isnan(lua_tonumber(L, -1)));
  }
  lua_settop(L, value);
  if (!same)
    gpu_lua_fail(L, GPU_NOT_ALLOWED,
                 "the function changes the number '%s', which a replay cannot repeat; keep state "
                 "in buffers, and write them",
                 gpu_lua_reached_name(L));
}

static int call_fused(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  int count = lua_gettop(L), function = count + 1, numbers = count + 2;
  bool recorded = gpu_session_recording(&state->session) != NULL;
  lua_pushvalue(L, FUNCTION);
  lua_pushnil(L);
  if (recorded) {
    lua_newtable(L);
    lua_replace(L, numbers);
    gpu_lua_reach(L, state, function, 1, count, note_number, &numbers);
  }
  /* A tape needs the values on the way after the call, so none of them could be left out. */
  if (state->fusing || gpu_lua_has_tape(state) || gpu_session_in_finalizer(&state->session))
    call_nested(L, state, count);
  else
    call_outermost(L, state, count);
  if (recorded) gpu_lua_reach(L, state, function, 1, count, compare_number, &numbers);
  return lua_gettop(L) - numbers;
}

int gpu_lua_fuse(lua_State *L) {
  gpu_lua_check_callable(L, 1);
  gpu_lua_check_no_more(L, 2, GPU_STRAY_MESSAGE,
                        "the arguments go to the function that this gives");
  lua_pushlightuserdata(L, gpu_lua_state(L));
  lua_pushvalue(L, 1);
  lua_pushcclosure(L, call_fused, 2);
  return 1;
}
