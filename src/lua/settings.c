#include "lua/settings.h"

#include "backend/list.h"
#include "lua/device.h"
#include "lua/planner/planner.h"

#include <string.h>

#define DEFAULT_PROBE_SECONDS 10

/* Each takes the value on top into a draft of the state, or says what it expected. */
typedef const char *(*setter)(lua_State *L, gpu_state *draft);

static bool is_false(lua_State *L) {
  return lua_isboolean(L, -1) && !lua_toboolean(L, -1);
}

static const char *to_text(lua_State *L) {
  bool is_text = lua_type(L, -1) == LUA_TSTRING && strlen(lua_tostring(L, -1)) == lua_rawlen(L, -1);
  return is_text ? lua_tostring(L, -1) : NULL;
}

static bool copy_text(char *to, size_t size, const char *text) {
  if (!text || strlen(text) >= size) return false;
  memcpy(to, text, strlen(text) + 1);
  return true;
}

static const char *set_device(lua_State *L, gpu_state *draft) {
  const char *selector = is_false(L) ? "" : gpu_lua_to_selector(L, draft, -1);
  draft->default_context = NULL;
  return copy_text(draft->selector, sizeof draft->selector, selector) ? NULL
                                                                      : "a selector or false";
}

static bool add_backends(const char *names, unsigned *backends) {
  for (const char *name = names; name && *(name += strspn(name, ", "));) {
    size_t length = strcspn(name, ", ");
    int index = 0;
    while (index < GPU_BACKEND_COUNT && !(strncmp(gpu_backends[index]->name, name, length) == 0 &&
                                          !gpu_backends[index]->name[length]))
      index++;
    if (index == GPU_BACKEND_COUNT) return false;
    *backends |= 1u << index;
    name += length;
  }
  return names != NULL;
}

static const char *set_backends(lua_State *L, gpu_state *draft) {
  draft->session.backends = 0;
  draft->default_context = NULL;
  bool valid = lua_istable(L, -1) || add_backends(to_text(L), &draft->session.backends);
  if (lua_istable(L, -1))
    for (lua_pushnil(L); valid && lua_next(L, -2); lua_pop(L, 1))
      valid = lua_isinteger(L, -2) && add_backends(to_text(L), &draft->session.backends);
  return valid ? NULL : "a list of cuda, hip and opencl";
}

static const char *set_cache(lua_State *L, gpu_state *draft) {
  const char *folder = to_text(L);
  if (is_false(L) || (folder && strcmp(folder, "off") == 0)) folder = "";
  return copy_text(draft->session.cache, sizeof draft->session.cache / 2, folder)
             ? NULL
             : "a folder or false";
}

static const char *set_memory_limit(lua_State *L, gpu_state *draft) {
  lua_Integer bytes = lua_type(L, -1) == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
  draft->session.memory_limit = (uint64_t)bytes;
  return bytes > 0 || is_false(L) ? NULL : "a positive whole number of bytes or false";
}

static const char *set_log(lua_State *L, gpu_state *draft) {
  const char *name = is_false(L) ? "off" : to_text(L);
  int level = 0;
  while (gpu_log_names[level] && !(name && strcmp(name, gpu_log_names[level]) == 0)) level++;
  draft->log_level = (gpu_log_level)level;
  return gpu_log_names[level] || lua_isfunction(L, -1) ? NULL : "off, warning, info or a function";
}

static const char *set_probe(lua_State *L, gpu_state *draft) {
  double seconds = lua_type(L, -1) == LUA_TNUMBER ? lua_tonumber(L, -1) : 0;
  draft->session.probe_seconds = seconds;
  return seconds > 0 || is_false(L) ? NULL : "a positive number of seconds or false";
}

static const char *const keys[] = {"device",       "backends", "cache", "log",
                                   "memory_limit", "probe",    NULL};
static const char *const variables[] = {"GPU_DEVICE", "GPU_BACKENDS", "GPU_CACHE", "GPU_LOG", NULL};
static const setter setters[] = {set_device, set_backends,     set_cache,
                                 set_log,    set_memory_limit, set_probe};

void gpu_lua_read_settings(lua_State *L, gpu_state *state) {
  state->session.backends = (1u << GPU_BACKEND_COUNT) - 1;
  state->log_level = GPU_LOG_WARNING;
  state->session.probe_seconds = DEFAULT_PROBE_SECONDS;
  char value[GPU_PATH_SIZE];
  if (gpu_os_cache_directory(value))
    gpu_append(state->session.cache, sizeof state->session.cache, "%s/lua-gpu", value);
  int top = lua_gettop(L);
  for (int i = 0; variables[i]; i++, lua_settop(L, top)) {
    if (!gpu_os_variable(variables[i], value, sizeof value) || !value[0]) continue;
    lua_pushstring(L, value);
    const char *expected = setters[i](L, state);
    if (expected)
      luaL_error(L, "gpu: bad %s (%s expected, got '%s')", variables[i], expected, value);
  }
}

static void set_or_false(lua_State *L, const char *key, bool has_value) {
  if (!has_value) {
    lua_pop(L, 1);
    lua_pushboolean(L, false);
  }
  lua_setfield(L, -2, key);
}

static void push_settings(lua_State *L, gpu_state *state) {
  lua_newtable(L);
  lua_pushstring(L, state->selector);
  set_or_false(L, "device", state->selector[0]);
  lua_pushstring(L, state->session.cache);
  set_or_false(L, "cache", state->session.cache[0]);
  lua_pushinteger(L, (lua_Integer)state->session.memory_limit);
  set_or_false(L, "memory_limit", state->session.memory_limit);
  lua_pushnumber(L, state->session.probe_seconds);
  set_or_false(L, "probe", state->session.probe_seconds > 0);
  if (state->log_level == GPU_LOG_FUNCTION)
    gpu_lua_push_slot(L, state, GPU_SLOT_LOG);
  else
    lua_pushstring(L, gpu_log_names[state->log_level]);
  lua_setfield(L, -2, "log");
  lua_newtable(L);
  for (int index = 0, count = 0; index < GPU_BACKEND_COUNT; index++) {
    if (!(state->session.backends & 1u << index)) continue;
    lua_pushstring(L, gpu_backends[index]->name);
    lua_rawseti(L, -2, ++count);
  }
  lua_setfield(L, -2, "backends");
  gpu_planner_make_printable(L, state, "fields");
}

/* The values are at 2 and up, in the order of `keys`. */
static void apply(lua_State *L, gpu_state *target) {
  int top = lua_gettop(L);
  for (int i = 0; keys[i]; i++, lua_settop(L, top)) {
    if (lua_isnil(L, 2 + i)) continue;
    lua_pushvalue(L, 2 + i);
    const char *expected = setters[i](L, target);
    if (expected) gpu_lua_bad_argument(L, 1, "%s expected for '%s'", expected, keys[i]);
  }
}

int gpu_lua_configure(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_forbid(L, state->limited, "calls of gpu.configure");
  if (gpu_lua_check_options(L, 1, keys)) {
    lua_settop(L, 1);
    for (int i = 0; keys[i]; i++) lua_getfield(L, 1, keys[i]);
    gpu_state draft = *state; /* so that one bad value changes nothing */
    apply(L, &draft);
    apply(L, state);
    if (lua_getfield(L, 1, "log") == LUA_TFUNCTION) gpu_lua_set_slot(L, state, GPU_SLOT_LOG);
  }
  push_settings(L, state);
  return 1;
}
