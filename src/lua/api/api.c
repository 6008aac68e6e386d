#include "lua/api/api.h"

#include <string.h>

#ifdef __ELF__
/* Each of these first came with one Lua. Only their addresses are used. */
extern char gpu_of_luajit __asm__("luaJIT_setmode") __attribute__((weak));
extern char gpu_of_55 __asm__("lua_pushexternalstring") __attribute__((weak));
extern char gpu_of_54 __asm__("lua_warning") __attribute__((weak));
extern char gpu_of_53 __asm__("lua_stringtonumber") __attribute__((weak));

static void check_kind(lua_State *L) {
  static const char *const names[] = {"Lua 5.1 or 5.2", "LuaJIT",  "",
                                      "Lua 5.3",        "Lua 5.4", "Lua 5.5"};
  int built = LUA_VERSION_NUM - 500;
  int running = &gpu_of_55 ? 5 : &gpu_of_54 ? 4 : &gpu_of_luajit ? 1 : &gpu_of_53 ? 3 : 0;
  if (running == built) return;
  char text[160];
  snprintf(text, sizeof text,
           "gpu: not supported: this module was built for %s, and this is %s; %s", names[built],
           names[running], running ? "build it for this Lua" : "use LuaJIT, or Lua 5.3 to 5.5");
  lua_pushlstring(L, text, strlen(text));
  lua_error(L);
}
#else
#define check_kind(L) ((void)0)
#endif

void gpu_lua_check_version(lua_State *L) {
  check_kind(L);
#if !GPU_LUAJIT
  luaL_checkversion(L);
#endif
}

lua_State *gpu_lua_push_main(lua_State *L) {
#if GPU_LUAJIT
  return lua_newthread(L); /* all threads have one hook */
#else
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  return lua_tothread(L, -1);
#endif
}

#if GPU_LUA_CLOSES

/* From 5.4.4 on, Lua refuses every request to its collector while a finalizer runs. */
bool gpu_lua_in_finalizer(lua_State *main, const void *owner) {
  (void)owner;
  return lua_gc(main, LUA_GCISRUNNING) < 0;
}

#else

static void unhook(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

/* Whether that thread is inside the module, so that no coroutine is running. One of the module's
 * steps has no upvalue, and is known by its caller. */
static bool is_running(lua_State *main, const void *owner) {
  lua_Debug call;
  bool is_own = !lua_getstack(main, 0, &call);
  int top = lua_gettop(main);
  for (int level = 0; !is_own && level < 2 && lua_getstack(main, level, &call); level++) {
    lua_getinfo(main, "f", &call);
    is_own = lua_getupvalue(main, -1, 1) && lua_touserdata(main, -1) == owner;
    lua_settop(main, top);
  }
  return is_own;
}

/* A finalizer stops the collector, as a script may do. Only the finalizer also stops hooks. */
bool gpu_lua_in_finalizer(lua_State *main, const void *owner) {
  if (lua_gc(main, LUA_GCISRUNNING)) return false;
  if (!lua_checkstack(main, 2) || !is_running(main, owner)) return true;
  lua_Hook hook = lua_gethook(main);
  int mask = lua_gethookmask(main), count = lua_gethookcount(main), top = lua_gettop(main);
  lua_sethook(main, unhook, LUA_MASKCALL, 0);
#if GPU_LUAJIT
  lua_cpcall(main, do_nothing, NULL);
#else
  lua_pushcfunction(main, do_nothing);
  lua_pcall(main, 0, 0, 0);
#endif
  bool is_stopped = lua_gethook(main) == unhook;
  lua_settop(main, top);
  lua_sethook(main, hook, mask, count);
  return is_stopped;
}

#endif

uintptr_t gpu_lua_builtin(lua_State *L, int index) {
#if GPU_LUAJIT
  /* A library function has no address in C, but a number above 1: `ffid` in LuaJIT's lj_obj.h. That
   * follows a link of 4 or 8 bytes, and two more. Byte 6 of the longer link is always 0. */
  const unsigned char *object = lua_iscfunction(L, index) ? lua_topointer(L, index) : NULL;
  unsigned number = !object ? 0 : object[6] ? object[6] : object[10];
  if (number != 1) return number;
#endif
  return (uintptr_t)lua_tocfunction(L, index);
}

static int add_piece(lua_State *L, const void *piece, size_t size, void *text) {
  (void)L;
  char *end = size ? gpu_text_grow(text, size) : NULL;
  if (end) memcpy(end, piece, size);
  return 0;
}

void gpu_lua_dump(lua_State *L, gpu_text *text) {
  gpu_text_free(text);
#if GPU_LUAJIT
  lua_dump(L, add_piece, text);
#else
  lua_dump(L, add_piece, text, false);
#endif
}

typedef struct {
  gpu_builtin_note note;
  void *data;
} listing;

static int list_builtins(lua_State *L) {
  static const luaL_Reg libraries[] = {
    {"", luaopen_base},
    {"math.", luaopen_math},
    {"table.", luaopen_table},
    {"string.", luaopen_string},
#if GPU_LUAJIT
    {"bit.", luaopen_bit},
#endif
    {NULL, NULL}
  };
  const listing *list = lua_touserdata(L, 1);
  for (const luaL_Reg *library = libraries; library->name; library++) {
    lua_pushcfunction(L, library->func);
    lua_call(L, 0, 1);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      uintptr_t builtin = gpu_lua_builtin(L, -1);
      if (builtin) list->note(library->name, lua_tostring(L, -2), builtin, list->data);
    }
  }
  return 0;
}

void gpu_lua_list_builtins(gpu_builtin_note note, void *data) {
  lua_State *L = luaL_newstate();
  if (!L) return;
  lua_pushcfunction(L, list_builtins);
  lua_pushlightuserdata(L, &(listing){note, data});
  lua_pcall(L, 1, 0, 0);
  lua_close(L);
}

void gpu_lua_push_library(lua_State *L, lua_CFunction open) {
#if GPU_LUAJIT
  /* LuaJIT would fill the table that the script has, among its modules or its globals. */
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  lua_pushglobaltable(L);
  lua_pushcfunction(L, open);
  lua_newtable(L);
  lua_newtable(L);
  lua_setfield(L, LUA_REGISTRYINDEX, "_LOADED");
  lua_replace(L, LUA_GLOBALSINDEX);
  int status = lua_pcall(L, 0, 1, 0);
  lua_insert(L, -3);
  lua_replace(L, LUA_GLOBALSINDEX);
  lua_setfield(L, LUA_REGISTRYINDEX, "_LOADED");
  if (status != LUA_OK) lua_error(L);
#else
  lua_pushcfunction(L, open);
  lua_call(L, 0, 1);
#endif
}
