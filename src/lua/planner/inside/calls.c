#include "lua/planner/inside/calls.h"

#include "lua/planner/inside/native.h"
#include "lua/planner/resource.h"

#define MAX_DEPTH 32

/* Only the script's Lua is ever asked this. */
#define gpu_lua_builtin(L, index) ((uintptr_t)lua_tocfunction(L, index))
GPU_DEFINE_ACCESS(gpu_planner_access);

#ifdef GPU_PRIVATE_LUA
/* A static Lua may be compiled to find the C library's streams beside it. It gets these. */
FILE *gpu_planner_input, *gpu_planner_output, *gpu_planner_errors;
#endif

typedef struct {
  lua_State *to, *from;
  const gpu_access *put, *get;
  int seen; /* in `to`, a table from the tables met to their copies */
} copying;

/* Pushes on `to` a copy of a value of `from`, where nothing is allocated but stack. A value that is
 * not data arrives as a light userdata, so that it can be refused. */
static void copy(const copying *way, int index, int depth) {
  lua_State *to = way->to, *from = way->from;
  const gpu_access *put = way->put, *get = way->get;
  if (!put->has_room(to, 4) || !get->has_room(from, 4)) put->fail(to);
  int type = get->type(from, index);
  if (type == LUA_TNIL) {
    put->push_nil(to);
  } else if (type == LUA_TBOOLEAN) {
    put->push_boolean(to, get->boolean(from, index));
  } else if (get->is_integer(from, index)) {
    put->push_integer(to, get->integer(from, index));
  } else if (type == LUA_TNUMBER) {
    put->push_number(to, get->number(from, index));
  } else if (type == LUA_TSTRING) {
    put->push_text(to, get->text(from, index), get->length(from, index));
  } else if (type != LUA_TTABLE || depth == MAX_DEPTH) {
    put->push_pointer(to, get->pointer(from, index));
  } else if (put->get_pointed(to, way->seen, get->pointer(from, index)) == LUA_TNIL) {
    put->set_top(to, -2);
    put->push_table(to);
    put->push_value(to, -1);
    put->set_pointed(to, way->seen, get->pointer(from, index));
    int key = get->top(from) + 1;
    for (get->push_nil(from); get->next(from, index); get->set_top(from, key)) {
      copy(way, key, depth + 1);
      copy(way, key + 1, depth + 1);
      put->set(to, -3);
    }
  }
}

lua_State *gpu_planner_open(lua_Alloc allocator, void *data) {
#ifdef GPU_PRIVATE_LUA
  gpu_planner_input = stdin, gpu_planner_output = stdout, gpu_planner_errors = stderr;
#endif
  return allocator ? lua_newstate(allocator, data) : luaL_newstate();
}

void gpu_planner_close(lua_State *planner) {
  if (planner) lua_close(planner);
}

void gpu_planner_collect(lua_State *planner, int kibibytes) {
  if (lua_gc(planner, LUA_GCCOUNT) > kibibytes) lua_gc(planner, LUA_GCCOLLECT);
}

static int require_bundled(lua_State *planner) {
  const char *module = luaL_checkstring(planner, 1);
  luaL_getsubtable(planner, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  int loaded = lua_gettop(planner);
  if (lua_getfield(planner, loaded, module) != LUA_TNIL) return 1;
  const char *path = luaL_gsub(planner, module, ".", "/");
  const gpu_resource *file = gpu_resource_find(lua_pushfstring(planner, "lua/%s.lua", path));
  if (!file) file = gpu_resource_find(lua_pushfstring(planner, "lua/%s/init.lua", path));
  if (!file) return luaL_error(planner, "no bundled module '%s'", module);
  if (luaL_loadbufferx(planner, (const char *)file->data, file->size,
                       lua_pushfstring(planner, "@%s", file->name), "t") != LUA_OK)
    return lua_error(planner);
  lua_call(planner, 0, 1);
  lua_pushvalue(planner, -1);
  lua_setfield(planner, loaded, module);
  return 1;
}

static void open_libraries(lua_State *planner, gpu_natives add_natives) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math},
                                       {LUA_UTF8LIBNAME, luaopen_utf8}};
  for (size_t i = 0; i < GPU_COUNT(libraries); i++)
    luaL_requiref(planner, libraries[i].name, libraries[i].func, true);
  luaL_requiref(planner, "gpu.native", gpu_native_open, false);
  if (add_natives) add_natives(planner);
  lua_register(planner, "require", require_bundled);
}

static int receive(lua_State *planner) {
  copying way = {planner, lua_touserdata(planner, 1), &gpu_planner_access, &gpu_script_access, 3};
  int count = (int)lua_tointeger(planner, 2), top = way.get->top(way.from);
  lua_newtable(planner);
  for (int index = top - count + 1; index <= top; index++) copy(&way, index, 0);
  return count;
}

bool gpu_planner_receive(lua_State *planner, lua_State *script, int count) {
  if (!lua_checkstack(planner, count + 4)) return false;
  lua_pushcfunction(planner, receive);
  lua_pushlightuserdata(planner, script);
  lua_pushinteger(planner, count);
  if (lua_pcall(planner, 2, count, 0) == LUA_OK) return true;
  lua_pop(planner, 1);
  return false;
}

typedef struct {
  lua_State *planner;
  gpu_natives add_natives;
  const char *module, *name;
  int count, status;
} request;

static int run_in_planner(lua_State *planner) {
  const request *call = lua_touserdata(planner, 1);
  if (lua_getglobal(planner, "require") == LUA_TNIL) open_libraries(planner, call->add_natives);
  lua_getglobal(planner, "require");
  lua_pushstring(planner, call->module);
  lua_call(planner, 1, 1);
  lua_getfield(planner, -1, call->name);
  lua_replace(planner, 1);
  lua_settop(planner, 1 + call->count);
  lua_call(planner, call->count, 1);
  return 1;
}

static void run_protected(void *argument) {
  request *call = argument;
  lua_pushcfunction(call->planner, run_in_planner);
  lua_pushlightuserdata(call->planner, call);
  lua_rotate(call->planner, -2 - call->count, 2);
  call->status = lua_pcall(call->planner, 1 + call->count, 1, 0);
}

bool gpu_planner_run(lua_State *planner, gpu_natives add_natives, const char *module,
                     const char *name, int count) {
  request call = {planner, add_natives, module, name, count, LUA_OK};
  gpu_os_in_c_locale(run_protected, &call);
  return call.status == LUA_OK;
}

void gpu_planner_give(lua_State *planner, lua_State *script) {
  gpu_script_access.push_table(script);
  int seen = gpu_script_access.top(script);
  copying way = {script, planner, &gpu_script_access, &gpu_planner_access, seen};
  copy(&way, lua_gettop(planner), 0);
}
