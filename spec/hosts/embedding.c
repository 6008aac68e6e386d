/* luagpu.h for the specs: each struct is a table, and each script gets a state of its own. */
#include "embedding.h"

#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int luaopen_embedding(lua_State *L);

static _Atomic lua_Integer releases;
static char messages[4096];

lua_Integer integer_field(lua_State *L, const char *key, lua_Integer absent) {
  int type = lua_getfield(L, 1, key);
  lua_Integer value = type == LUA_TBOOLEAN ? lua_toboolean(L, -1) : luaL_optinteger(L, -1, absent);
  lua_pop(L, 1);
  return value;
}

void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

static const char *text_field(lua_State *L, const char *key) {
  lua_getfield(L, 1, key);
  const char *text = lua_tostring(L, -1);
  lua_pop(L, 1);
  return text;
}

void count_release(void *weight) {
  releases += (intptr_t)weight;
}

/* The weights of the callbacks that have run since the last call. */
static int released(lua_State *L) {
  lua_pushinteger(L, releases);
  releases = 0;
  return 1;
}

static void keep_message(void *user, const char *level, const char *message) {
  size_t used = strlen(user);
  snprintf((char *)user + used, sizeof messages - used, "%s: %s\n", level, message);
}

static int logged(lua_State *L) {
  lua_pushstring(L, messages);
  messages[0] = '\0';
  return 1;
}

/* A struct as a later release might have it. The table's `size` and `newer` choose the release. */
#define LATER(type)                                                                                \
  struct {                                                                                         \
    type known;                                                                                    \
    lua_Integer newer;                                                                             \
  }

static int setlimits(lua_State *L) {
  if (lua_isnoneornil(L, 1)) {
    luagpu_setlimits(L, NULL);
    return 0;
  }
  LATER(luagpu_Limits)
  limits = {{integer_field(L, "size", sizeof limits), .memory = integer_field(L, "memory", 0),
             .loop_steps = integer_field(L, "loop_steps", 0),
             .work_items = integer_field(L, "work_items", 0),
             .no_c_kernels = integer_field(L, "no_c_kernels", 0),
             .no_unchecked_kernels = integer_field(L, "no_unchecked_kernels", 0),
             .no_files = integer_field(L, "no_files", 0),
             .log = integer_field(L, "log", 0) ? keep_message : NULL, .user = messages,
             .allow_gl = integer_field(L, "allow_gl", 0)},
            integer_field(L, "newer", 0)};
  luagpu_setlimits(L, &limits.known);
  return 0;
}

static int pushdevice(lua_State *L) {
  LATER(luagpu_Native)
  native = {{integer_field(L, "size", sizeof native), text_field(L, "backend"),
             (void *)integer_field(L, "context", 0), (void *)integer_field(L, "stream", 0),
             integer_field(L, "ordinal", 0), integer_field(L, "make_default", 0)},
            integer_field(L, "newer", 0)};
  luagpu_pushdevice(L, &native.known);
  return 1;
}

/* The dimensions are the table's list, and `release` is a weight. A device may follow. */
static int pushbuffer(lua_State *L) {
  void *weight = (void *)integer_field(L, "release", 0);
  LATER(luagpu_Memory)
  memory = {{integer_field(L, "size", sizeof memory), (void *)integer_field(L, "handle", 0),
             integer_field(L, "offset", 0), text_field(L, "type"),
             .rank = integer_field(L, "rank", luaL_len(L, 1)),
             .read_only = integer_field(L, "read_only", 0), .pinned = integer_field(L, "pinned", 0),
             .release = weight ? count_release : NULL, .user = weight},
            integer_field(L, "newer", 0)};
  for (int d = 0; d < LUAGPU_MAX_RANK; d++, lua_pop(L, 1)) {
    lua_geti(L, 1, d + 1);
    memory.known.shape[d] = lua_tointeger(L, -1);
  }
  luagpu_pushbuffer(L, lua_gettop(L) > 1 ? -1 : 0, &memory.known);
  return 1;
}

/* A `size` may follow the buffer. A field that was not written is -1. */
static int checkbuffer(lua_State *L) {
  LATER(luagpu_Memory) memory = {{luaL_optinteger(L, 2, sizeof memory), .read_only = -1}, -1};
  lua_settop(L, 1);
  luagpu_checkbuffer(L, -1, &memory.known);
  lua_newtable(L);
  for (int d = 0; d < memory.known.rank; d++) {
    lua_pushinteger(L, memory.known.shape[d]);
    lua_seti(L, -2, d + 1);
  }
  lua_pushstring(L, memory.known.type);
  lua_setfield(L, -2, "type");
  set_integer(L, "handle", (intptr_t)memory.known.handle);
  set_integer(L, "offset", memory.known.offset);
  set_integer(L, "read_only", memory.known.read_only);
  set_integer(L, "pinned", memory.known.pinned);
  set_integer(L, "newer", memory.newer);
  return 1;
}

static int acquire(lua_State *L) {
  luagpu_acquire(L, -2, (void *)luaL_checkinteger(L, 2));
  return 0;
}

static int release(lua_State *L) {
  luagpu_release(L, -2, (void *)luaL_checkinteger(L, 2));
  return 0;
}

/* Plain values and tables of them. */
static void copy_value(lua_State *from, int index, lua_State *to) {
  index = lua_absindex(from, index);
  if (lua_isinteger(from, index)) {
    lua_pushinteger(to, lua_tointeger(from, index));
  } else if (lua_type(from, index) == LUA_TSTRING) {
    lua_pushlstring(to, lua_tostring(from, index), lua_rawlen(from, index));
  } else if (lua_istable(from, index)) {
    lua_newtable(to);
    for (lua_pushnil(from); lua_next(from, index); lua_pop(from, 1)) {
      copy_value(from, -2, to);
      copy_value(from, -1, to);
      lua_rawset(to, -3);
    }
  } else {
    lua_pushboolean(to, lua_toboolean(from, index));
  }
}

/* run(chunk, libraries, value) calls the chunk with gpu, this module and the value, in a new state
 * that has the named libraries, and closes that. It gives the chunk's result, or raises its error.
 */
static int run(lua_State *L) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {"math", luaopen_math},
                                       {"string", luaopen_string},
                                       {"table", luaopen_table},
                                       {NULL, NULL}};
  const char *chunk = luaL_checkstring(L, 1), *wanted = luaL_checkstring(L, 2);
  lua_State *inner = luaL_newstate();
  for (const luaL_Reg *library = libraries; library->name; library++)
    if (strstr(wanted, library->name)) luaL_requiref(inner, library->name, library->func, true);
  bool ok = luaL_loadbuffer(inner, chunk, lua_rawlen(L, 1), "=script") == LUA_OK;
  if (ok) {
    luaL_requiref(inner, "gpu", luaopen_gpu, false);
    luaopen_embedding(inner);
    copy_value(L, 3, inner);
    ok = lua_pcall(inner, 3, 1, 0) == LUA_OK;
  }
  copy_value(inner, -1, L);
  lua_close(inner);
  return ok ? 1 : lua_error(L);
}

int luaopen_embedding(lua_State *L) {
  static const luaL_Reg functions[] = {{"setlimits", setlimits},
                                       {"pushdevice", pushdevice},
                                       {"pushbuffer", pushbuffer},
                                       {"checkbuffer", checkbuffer},
                                       {"acquire", acquire},
                                       {"release", release},
                                       {"released", released},
                                       {"logged", logged},
                                       {"run", run},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  luaL_setfuncs(L, foreign_functions, 0);
  luaL_setfuncs(L, tensor_functions, 0);
  set_tensor_constants(L);
  set_integer(L, "LIMITS_BEFORE_FLAGS", offsetof(luagpu_Limits, no_c_kernels));
  set_integer(L, "LIMITS_BEFORE_GL", offsetof(luagpu_Limits, allow_gl));
  set_integer(L, "MEMORY_BEFORE_FLAGS", offsetof(luagpu_Memory, read_only));
  return 1;
}
