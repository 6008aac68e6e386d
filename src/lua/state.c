#include "lua/state.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *const gpu_log_names[] = {"off", "warning", "info", NULL};

static const char state_key;

static int close_state(lua_State *L) {
  gpu_state *state = lua_touserdata(L, 1);
  state->closed = true;
  gpu_session_close(&state->session);
  gpu_text_free(&state->table_words);
  gpu_text_free(&state->bytecode);
  if (state->planner) state->close_planner(state->planner);
  state->planner = NULL;
  return 0;
}

/* The interpreter answers Ctrl-C by setting a hook, and so do hosts that stop a script. */
static bool interrupted(gpu_session *session, bool first) {
  gpu_state *state = (gpu_state *)session;
  lua_Hook hook = lua_gethook(state->main);
  if (first) state->hook_before_wait = hook;
  return hook && hook != state->hook_before_wait;
}

static bool in_finalizer(const gpu_session *session) {
  return gpu_lua_in_finalizer(((const gpu_state *)session)->main, session);
}

gpu_state *gpu_lua_open_state(lua_State *L, bool *fresh) {
  *fresh = lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key) == LUA_TNIL;
  if (!*fresh) return lua_touserdata(L, -1);
  lua_pop(L, 1);
  gpu_state *state = memset(lua_newuserdatauv(L, sizeof *state, 1), 0, sizeof *state);
  state->session.interrupted = interrupted;
  state->session.in_finalizer = in_finalizer;
  state->main = gpu_lua_push_main(L);
  lua_setiuservalue(L, -2, 1);
  /* It is marked for finalizing before any of its objects, so lua_close takes it after them. */
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  for (int slot = 0; slot < GPU_SLOT_COUNT; slot++) {
    lua_pushboolean(L, false);
    state->slots[slot] = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  return state;
}

void gpu_lua_keep_state(lua_State *L) {
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}

gpu_state *gpu_lua_state(lua_State *L) {
  gpu_state *state = gpu_lua_any_state(L);
  if (state->closed) gpu_lua_fail(L, GPU_NOT_ALLOWED, "the Lua state is closing");
  return state;
}

void gpu_lua_set_slot(lua_State *L, gpu_state *state, gpu_slot slot) {
  state->metatables[slot] = lua_topointer(L, -1);
  lua_rawseti(L, LUA_REGISTRYINDEX, state->slots[slot]);
}

void gpu_lua_set_functions(lua_State *L, gpu_state *state, const luaL_Reg *functions) {
  lua_pushlightuserdata(L, state);
  luaL_setfuncs(L, functions, 1);
}

void gpu_lua_define(lua_State *L, gpu_state *state, gpu_slot type, const char *name,
                    const luaL_Reg *metamethods, const luaL_Reg *methods) {
  lua_newtable(L);
  gpu_lua_set_text(L, "__name", name);
  gpu_lua_set_boolean(L, "__metatable", false);
  lua_pushlightuserdata(L, state);
  lua_newtable(L);
  if (methods) {
    gpu_lua_set_functions(L, state, methods);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "__index");
  }
  luaL_setfuncs(L, metamethods, 2);
  gpu_lua_set_slot(L, state, type);
}

void *gpu_lua_new(lua_State *L, const gpu_state *state, gpu_slot type, size_t size, int values) {
  void *object = memset(lua_newuserdatauv(L, size, values), 0, size);
  gpu_lua_push_slot(L, state, type);
  lua_setmetatable(L, -2);
  return object;
}

void *gpu_lua_check(lua_State *L, const gpu_state *state, int index, gpu_slot type) {
  void *object = gpu_lua_test(L, state, index, type);
  if (object) return object;
  const char *got = gpu_lua_type_name(L, index);
  gpu_lua_push_slot(L, state, type);
  lua_getfield(L, -1, "__name");
  gpu_lua_bad_argument(L, index, "%s expected, got %s", lua_tostring(L, -1), got);
}

GPU_RARE const char *gpu_lua_type_name(lua_State *L, int index) {
  if (lua_isnone(L, index)) return "no value";
  index = lua_absindex(L, index);
  if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING) return lua_tostring(L, -1);
  return luaL_typename(L, index);
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

GPU_RARE void gpu_lua_raise(lua_State *L, const gpu_error *error) {
  if (error->kind == GPU_INTERRUPTED) { /* a call lets the hook raise in its own words */
    lua_pushcfunction(L, do_nothing);
    lua_call(L, 0, 0);
  }
  luaL_error(L, "gpu: %s: %s", gpu_error_name(error->kind), error->text);
  abort();
}

void gpu_lua_fail(lua_State *L, gpu_error_kind kind, const char *format, ...) {
  gpu_error error = {.kind = kind};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.text, sizeof error.text, format, arguments);
  va_end(arguments);
  gpu_lua_raise(L, &error);
}

void gpu_lua_bad_argument(lua_State *L, int index, const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  lua_Debug call;
  /* "bad argument #3 to 'newindex'" would mean nothing to whoever wrote an assignment. */
  if (lua_getstack(L, 0, &call) && lua_getinfo(L, "n", &call) &&
      strcmp(call.namewhat, "metamethod") == 0)
    luaL_error(L, "%s", text);
  luaL_argerror(L, index, text);
  abort();
}

void gpu_lua_check_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return;
  if (lua_isnone(L, index) || luaL_getmetafield(L, index, "__call") == LUA_TNIL)
    luaL_typeerror(L, index, "function");
  lua_pop(L, 1);
}

void gpu_lua_ready(lua_State *L, gpu_context *context) {
  gpu_error error;
  if (!gpu_context_ready(context, &error)) gpu_lua_raise(L, &error);
  const gpu_run *run = ((gpu_state *)context->session)->runs;
  while (run && !(run->thread == L && run->stream->context == context)) run = run->next;
  if (run && run->of_finalizer != in_finalizer(context->session)) run = NULL;
  context->stream = run ? run->stream : context->streams;
}

bool gpu_lua_check_options(lua_State *L, int index, const char *const *keys) {
  if (lua_isnoneornil(L, index)) return false;
  luaL_checktype(L, index, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char *const *key = keys;
    while (*key && !(lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), *key) == 0))
      key++;
    if (*key) continue;
    char known[256] = "";
    for (key = keys; *key; key++)
      gpu_append(known, sizeof known, "%s%s", known[0] ? ", " : "", *key);
    gpu_lua_bad_argument(L, index, "unknown option '%s'; expected %s", luaL_tolstring(L, -2, NULL),
                         known);
  }
  return true;
}

const char *gpu_lua_check_text(lua_State *L, int index) {
  size_t length;
  const char *text = luaL_checklstring(L, index, &length);
  luaL_argcheck(L, strlen(text) == length, index, "string contains zeros");
  return text;
}

void gpu_lua_make_weak(lua_State *L, const char *mode) {
  lua_createtable(L, 0, 1);
  gpu_lua_set_text(L, "__mode", mode);
  lua_setmetatable(L, -2);
}

bool gpu_lua_get_flag(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

int gpu_lua_get_choice(lua_State *L, const char *key, const char *const *names) {
  const char *name = lua_getfield(L, -1, key) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  int position = 0;
  while (names[position] && strcmp(names[position], name) != 0) position++;
  lua_pop(L, 1);
  return position;
}

void gpu_lua_log(lua_State *L, const gpu_state *state, gpu_log_level level, const char *message) {
  if (state->limits.log) {
    state->limits.log(state->limits.user, gpu_log_names[level], message);
  } else if (state->log_level == GPU_LOG_FUNCTION) {
    gpu_lua_push_slot(L, state, GPU_SLOT_LOG);
    lua_pushstring(L, gpu_log_names[level]);
    lua_pushstring(L, message);
    lua_call(L, 2, 0);
  } else if (level <= state->log_level) {
    fprintf(stderr, "gpu: %s: %s\n", gpu_log_names[level], message);
  }
}

int gpu_lua_file_failure(lua_State *L, const gpu_error *error) {
  if (error->kind != GPU_FILE_ERROR) gpu_lua_raise(L, error);
  luaL_pushfail(L);
  lua_pushstring(L, error->text);
  return 2;
}

static bool write_text(FILE *file, void *text, gpu_error *error) {
  (void)error;
  fputs(text, file);
  return true;
}

int gpu_lua_save_text(lua_State *L, const gpu_state *state, const char *text) {
  gpu_lua_forbid(L, state->limits.no_files, "files");
  gpu_error error;
  if (!gpu_os_file_replace(gpu_lua_check_text(L, 2), write_text, (void *)text, &error))
    return gpu_lua_file_failure(L, &error);
  lua_pushboolean(L, true);
  return 1;
}

void gpu_lua_bad_argument_to(lua_State *L, int position, const char *function, const char *text) {
  luaL_error(L, "bad argument #%d to '%s' (%s)", position, function, text);
  abort();
}
