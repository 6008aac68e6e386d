/* gpu.record, and the type that it makes. */
#include "lua/recording.h"
#include "lua/buffer/reach.h"
#include "lua/buffer/tape.h"

static gpu_recording **check_recording(lua_State *L, const gpu_state *state) {
  return gpu_lua_check(L, state, 1, GPU_SLOT_RECORDING);
}

static void drop(gpu_recording **recording) {
  if (*recording) gpu_recording_drop(*recording);
  *recording = NULL;
}

/* Replaces the table on top with its fields that are buffers. */
static void note_fields(lua_State *L, const gpu_state *state) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, -3); lua_pop(L, 1)) {
    if (!gpu_lua_test(L, state, -1, GPU_SLOT_BUFFER)) continue;
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
  }
  lua_replace(L, -2);
}

/* Pushes a list with, for each upvalue, its buffer or the buffers in its table. Globals are in one
 * such table. */
static void push_bindings(lua_State *L, const gpu_state *state, int function) {
  lua_newtable(L);
  for (int i = 1; !lua_iscfunction(L, function) && lua_getupvalue(L, function, i); i++) {
    if (lua_istable(L, -1)) note_fields(L, state);
    lua_rawseti(L, -2, i);
  }
}

/* Pops two values. */
static bool is_rebound(lua_State *L, const gpu_state *state) {
  bool rebound = gpu_lua_test(L, state, -1, GPU_SLOT_BUFFER) &&
                 gpu_lua_test(L, state, -2, GPU_SLOT_BUFFER) && !lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return rebound;
}

/* Leaves a key on top if it finds one. The table as it is now is below its fields as they were. */
static bool find_rebound_field(lua_State *L, const gpu_state *state) {
  int now = lua_gettop(L) - 1, before = now + 1;
  for (lua_pushnil(L); lua_next(L, before);) {
    lua_pushvalue(L, -2);
    lua_rawget(L, now);
    if (is_rebound(L, state)) return true;
  }
  return false;
}

/* The name of what holds another buffer than in the bindings, or NULL. */
static const char *find_rebound(lua_State *L, const gpu_state *state, int function, int bindings) {
  int top = lua_gettop(L);
  const char *name;
  for (int i = 1; !lua_iscfunction(L, function) && (name = lua_getupvalue(L, function, i));
       i++, lua_settop(L, top)) {
    if (lua_rawgeti(L, bindings, i) != LUA_TTABLE || !lua_istable(L, -2)) {
      if (is_rebound(L, state)) return name;
    } else if (find_rebound_field(L, state)) {
      return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : name;
    }
  }
  return NULL;
}

/* Raises at the line that called gpu.record, which is past `run_recorded`. */
static void refuse(lua_State *L, const char *what, const char *advice) {
  luaL_where(L, 2);
  lua_pushfstring(L, "gpu: not allowed: the function leaves %s, which a replay cannot repeat; %s",
                  what, advice);
  lua_concat(L, 2);
  lua_error(L);
}

static void refuse_leftover(lua_State *L, const gpu_state *state, void *user) {
  const gpu_buffer *buffer = gpu_lua_test(L, state, -1, GPU_SLOT_BUFFER);
  if (buffer && gpu_buffer_is_live(buffer) &&
      buffer->block->recording == ((const gpu_recording *)user)->number)
    refuse(L, lua_pushfstring(L, "a new buffer in '%s'", gpu_lua_reached_name(L)),
           "keep state in buffers, and write them");
}

/* Takes the recording, the function and its arguments. The recording keeps the results. */
static int run_recorded(lua_State *L) {
  enum { RECORDING = 1, FUNCTION };
  const gpu_state *state = gpu_lua_state(L);
  int top = lua_gettop(L), bindings = top + 1, results = top + 2;
  luaL_checkstack(L, top + LUA_MINSTACK, NULL);
  push_bindings(L, state, FUNCTION);
  lua_newtable(L);
  for (int index = FUNCTION; index <= top; index++) lua_pushvalue(L, index);
  lua_call(L, top - FUNCTION, LUA_MULTRET);
  int count = lua_gettop(L) - results;
  for (int n = count; n > 0; n--) lua_rawseti(L, results, n);
  gpu_recording *recording = *(gpu_recording **)lua_touserdata(L, RECORDING);
  gpu_lua_reach(L, state, FUNCTION, FUNCTION + 1, top, refuse_leftover, recording);
  lua_pushinteger(L, count);
  lua_rawseti(L, results, 0);
  lua_setiuservalue(L, RECORDING, 1);
  const char *name = find_rebound(L, state, FUNCTION, bindings);
  if (name)
    refuse(L, lua_pushfstring(L, "'%s' bound to another buffer", name),
           "record an even number of swaps");
  return 0;
}

int gpu_make_recording(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_lua_check_callable(L, first);
  if (gpu_lua_has_tape(state))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a replay has no derivative; record outside gpu.grad");
  gpu_lua_settle_all(L, state);
  if (context) gpu_lua_ready(L, context);
  gpu_recording **made = gpu_lua_new(L, state, GPU_SLOT_RECORDING, sizeof(gpu_recording *), 1);
  lua_pushlightuserdata(L, state);
  lua_pushcclosure(L, run_recorded, 1);
  lua_pushvalue(L, -2);
  lua_rotate(L, first, 3);
  gpu_error error;
  *made = gpu_recording_begin(&state->session, context, &error);
  if (!*made) gpu_lua_raise(L, &error);
  bool suspends = gpu_lua_is_holding(state); /* what is recorded is no part of a fused call */
  state->fusing &= !suspends;
  int status = lua_pcall(L, lua_gettop(L) - first - 1, 0, 0);
  state->fusing |= suspends;
  gpu_recording_end(*made);
  if (status == LUA_OK) return 1;
  drop(made);
  return lua_error(L);
}

static int give_results(lua_State *L) {
  lua_getiuservalue(L, 1, 1);
  lua_rawgeti(L, 2, 0);
  int count = (int)lua_tointeger(L, -1);
  luaL_checkstack(L, count, NULL);
  for (int n = 1; n <= count; n++) lua_rawgeti(L, 2, n);
  return count;
}

static GPU_RARE void guard(lua_State *L, const gpu_state *state, const gpu_recording *recording) {
  for (const gpu_recorded *command = recording->first; command; command = command->next)
    for (int i = 0; i < command->block_count; i++)
      gpu_lua_guard_block(L, state, command->blocks[i], "a replay");
}

static int replay(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  if (state->held.events) gpu_lua_settle_all(L, state);
  gpu_recording *recording = *check_recording(L, state);
  if (!recording) return luaL_error(L, "attempt to use a recording that has been collected");
  if (lua_gettop(L) > 1)
    gpu_lua_bad_argument_to(L, 1, "replay",
                            "nothing expected; a recording keeps its buffers and numbers");
  if (recording->count == 0) return give_results(L);
  if (state->taping.guards) guard(L, state, recording);
  gpu_lua_ready(L, recording->context);
  gpu_error error;
  if (!gpu_recording_replay(recording, &error)) gpu_lua_raise(L, &error);
  return give_results(L);
}

static int collect(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_recording **recording = check_recording(L, state);
  if (state->closed) *recording = NULL;
  drop(recording);
  return 0;
}

static int print(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const gpu_recording *recording = *check_recording(L, state);
  if (state->closed || !recording || recording->count == 0)
    lua_pushliteral(L, "recording of nothing");
  else
    lua_pushfstring(L, "recording of %I command%s on %s", (lua_Integer)recording->count,
                    recording->count == 1 ? "" : "s", recording->context->device->id);
  return 1;
}

void gpu_lua_define_recordings(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {
      {"__call", replay}, {"__gc", collect}, {"__tostring", print}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_RECORDING, "recording", metamethods, NULL);
}
