/* gpu.record, and the type that it makes. */
#include "lua/recording.h"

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

int gpu_make_recording(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_lua_check_callable(L, first);
  int top = lua_gettop(L), result = top + 1, bindings = top + 2;
  luaL_checkstack(L, top + LUA_MINSTACK, NULL);
  if (context) gpu_lua_ready(L, context);
  gpu_recording **made = gpu_lua_new(L, state, GPU_SLOT_RECORDING, sizeof(gpu_recording *), 0);
  push_bindings(L, state, first);
  for (int index = first; index <= top; index++) lua_pushvalue(L, index);
  gpu_error error;
  *made = gpu_recording_begin(&state->session, context, &error);
  if (!*made) gpu_lua_raise(L, &error);
  int status = lua_pcall(L, top - first, 0, 0);
  gpu_recording_end(*made);
  const char *name = status == LUA_OK ? find_rebound(L, state, first, bindings) : NULL;
  if (status != LUA_OK || name) drop(made);
  if (status != LUA_OK) return lua_error(L);
  if (name)
    gpu_lua_fail(L, GPU_NOT_ALLOWED,
                 "the function leaves '%s' bound to another buffer, which a replay cannot repeat; "
                 "record an even number of swaps",
                 name);
  lua_settop(L, result);
  return 1;
}

static int replay(lua_State *L) {
  gpu_recording *recording = *check_recording(L, gpu_lua_state(L));
  if (!recording) return luaL_error(L, "attempt to use a recording that has been collected");
  if (lua_gettop(L) > 1)
    gpu_lua_bad_argument_to(L, 1, "replay",
                            "nothing expected; a recording keeps its buffers and numbers");
  if (recording->count == 0) return 0;
  gpu_lua_ready(L, recording->context);
  gpu_error error;
  if (!gpu_recording_replay(recording, &error)) gpu_lua_raise(L, &error);
  return 0;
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
