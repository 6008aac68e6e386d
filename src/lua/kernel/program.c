#include "lua/kernel/program.h"

#include "lua/buffer/buffer.h"
#include "lua/buffer/shape.h"
#include "lua/planner/job.h"
#include "lua/planner/planner.h"

#include <string.h>

enum { REQUEST = 1, MODULES, JOBS };

#define CALLERS 8 /* levels of the stack in which a source text is looked for */

/* With less free memory than this, the pools give theirs back before a compiler runs. */
#define AMPLE_ROOM ((size_t)640 << 20)

static int drop_module(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_module **module = gpu_lua_check(L, state, 1, GPU_SLOT_MODULE);
  if (*module && !state->closed) gpu_module_drop(*module);
  *module = NULL;
  return 0;
}

static void push_target(lua_State *L, gpu_context *context) {
  gpu_error error;
  const gpu_device *device = context->device;
  const gpu_compiler *compiler = gpu_context_compiler(context, &error);
  if (!compiler)
    gpu_lua_fail(L, error.kind, "%s cannot compile kernels: %s; gpu.doctor() says more", device->id,
                 error.text);
  gpu_os_file_info file = {0};
  gpu_os_file_stat(compiler->path, &file);
  lua_newtable(L);
  lua_pushlightuserdata(L, context);
  lua_setfield(L, -2, "context");
  gpu_lua_set_text(L, "id", device->id);
  gpu_lua_set_text(L, "backend", device->backend->name);
  gpu_lua_set_boolean(L, "short_loops", device->short_loops);
  gpu_lua_set_text(L, "compiler", compiler->name);
  gpu_lua_set_text(L, "headers", compiler->headers);
  lua_pushfstring(L, "%s\n%s\n%s\n%s\n%s\n%I", device->name, device->driver, device->architecture,
                  compiler->name, compiler->path, (lua_Integer)file.modified);
  lua_setfield(L, -2, "identity");
}

/* Pushes the program's job for a device, or nil. */
static int push_job(lua_State *L, int program, const gpu_context *context) {
  if (lua_getiuservalue(L, program, JOBS) == LUA_TNIL) return LUA_TNIL;
  int type = lua_rawgetp(L, -1, context);
  lua_replace(L, -2);
  return type;
}

/* Pops the value. */
static void set_job(lua_State *L, int program, const gpu_context *context) {
  if (lua_getiuservalue(L, program, JOBS) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, program, JOBS);
  }
  lua_insert(L, -2);
  lua_rawsetp(L, -2, context);
  lua_pop(L, 1);
}

/* Pushes the plan, with its binary. */
static void build(lua_State *L, gpu_state *state, int program, gpu_context *context, bool afresh) {
  gpu_lua_make_room(L, state, AMPLE_ROOM);
  if (push_job(L, program, context) != LUA_TNIL) {
    gpu_lua_wait_for_job(L, state, -1);
    lua_pushnil(L);
    set_job(L, program, context);
    gpu_lua_push_job_result(L, -1);
    lua_replace(L, -2);
    return;
  }
  lua_pop(L, 1);
  lua_getiuservalue(L, program, REQUEST);
  push_target(L, context);
  lua_pushboolean(L, afresh);
  gpu_planner_call(L, state, "gpu.program", "build", 3);
}

void gpu_lua_start_program(lua_State *L, gpu_state *state, int program, gpu_context *context) {
  gpu_lua_ready(L, context);
  lua_getiuservalue(L, program, MODULES);
  if (lua_rawgetp(L, -1, context) != LUA_TNIL) {
    lua_pushnil(L);
  } else if (push_job(L, program, context) == LUA_TNIL) {
    gpu_lua_make_room(L, state, AMPLE_ROOM);
    lua_getiuservalue(L, program, REQUEST);
    push_target(L, context);
    gpu_lua_push_job(L, state, context);
    lua_pushvalue(L, -1);
    set_job(L, program, context);
  }
}

/* Pushes the owner of a new module, with the plan as its value. */
static void push_module(lua_State *L, gpu_state *state, int program, gpu_context *context) {
  gpu_module **module = gpu_lua_new(L, state, GPU_SLOT_MODULE, sizeof(gpu_module *), 1);
  int owner = lua_gettop(L);
  gpu_error error;
  /* A driver may refuse what the cache holds, so the second attempt compiles afresh. */
  for (int attempt = 0; !*module; attempt++) {
    lua_settop(L, owner);
    build(L, state, program, context, attempt > 0);
    lua_getfield(L, owner + 1, "cached");
    lua_getfield(L, owner + 1, "binary");
    gpu_lua_ready(L, context);
    *module = gpu_module_load(context, lua_tostring(L, -1), lua_rawlen(L, -1), &error);
    if (!*module && !(error.kind == GPU_DRIVER_ERROR && lua_toboolean(L, -2)))
      gpu_lua_recover(L, context, &error, attempt);
  }
  lua_pushnil(L);
  lua_setfield(L, owner + 1, "binary");
  lua_getfield(L, owner + 1, "event");
  gpu_lua_log(L, state, GPU_LOG_INFO, lua_tostring(L, -1));
  if (lua_getfield(L, owner + 1, "warning") != LUA_TNIL)
    gpu_lua_log(L, state, GPU_LOG_WARNING, lua_tostring(L, -1));
  lua_settop(L, owner + 1);
  lua_setiuservalue(L, owner, 1);
}

gpu_module *gpu_lua_push_plan(lua_State *L, gpu_state *state, int index, gpu_context *context) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_lua_ready(L, context);
  lua_getiuservalue(L, index, MODULES);
  if (lua_rawgetp(L, -1, context) == LUA_TNIL) {
    lua_pop(L, 1);
    push_module(L, state, index, context);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, context);
  }
  gpu_module *module = *(gpu_module **)lua_touserdata(L, -1);
  if (!module) luaL_error(L, "attempt to use a program that has been collected");
  lua_getiuservalue(L, -1, 1);
  lua_replace(L, -3);
  lua_pop(L, 1);
  return module;
}

void gpu_lua_push_unbuilt(lua_State *L, gpu_state *state, gpu_context *context) {
  gpu_program made = {gpu_lua_context(L, state, context), context == NULL};
  *(gpu_program *)gpu_lua_new(L, state, GPU_SLOT_PROGRAM, sizeof made, JOBS) = made;
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, REQUEST);
  lua_newtable(L);
  lua_setiuservalue(L, -2, MODULES);
}

void gpu_lua_push_program(lua_State *L, gpu_state *state, gpu_context *context) {
  gpu_lua_push_unbuilt(L, state, context);
  gpu_lua_push_plan(L, state, -1, ((gpu_program *)lua_touserdata(L, -1))->home);
  lua_pop(L, 1);
}

/* The scripts on the stack, so that an error in a string can be shown at its line there. */
static void push_callers(lua_State *L) {
  lua_newtable(L);
  lua_Debug call;
  for (int level = 1, count = 0; level <= CALLERS && lua_getstack(L, level, &call); level++) {
    lua_getinfo(L, "Sl", &call);
    if (call.source[0] != '@') continue;
    lua_createtable(L, 0, 2);
    gpu_lua_set_text(L, "file", call.source + 1);
    gpu_lua_set_integer(L, "line", (uint64_t)call.currentline);
    lua_rawseti(L, -2, ++count);
  }
}

/* They reach the compiler's command line. */
static void refuse_options(lua_State *L, int options) {
  static const char *const keys[] = {"flags", "defines", "include"};
  for (size_t i = 0; i < GPU_COUNT(keys); i++, lua_pop(L, 1))
    gpu_lua_forbid(L, lua_pushstring(L, keys[i]) && lua_rawget(L, options) != LUA_TNIL,
                   "the options flags, defines and include");
}

/* No source is one word that ends as a source file's name does. */
static void refuse_file_name(lua_State *L, int code) {
  static const char *const endings[] = {".cl", ".cu", ".hip"};
  if (lua_type(L, code) != LUA_TSTRING) return;
  const char *text = lua_tostring(L, code);
  const char *ending = text[strcspn(text, " \t\r\n")] ? NULL : strrchr(text, '.');
  for (size_t i = 0; ending && i < GPU_COUNT(endings); i++)
    if (strcmp(ending, endings[i]) == 0)
      gpu_lua_bad_argument(L, code,
                           "source text expected, got a file's name; write {file = \"%s\"}", text);
}

int gpu_make_program(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  if (lua_type(L, first) != LUA_TSTRING && !lua_istable(L, first))
    luaL_typeerror(L, first, "string or table");
  static const char *const keys[] = {"name",     "defines",   "include", "flags",
                                     "language", "instances", NULL};
  gpu_lua_forbid(L, state->limits.no_c_kernels, "C kernels; write the kernel in Lua");
  refuse_file_name(L, first);
  if (gpu_lua_check_options(L, first + 1, keys) && state->limited) refuse_options(L, first + 1);
  lua_settop(L, first + 1);
  lua_pushvalue(L, first);
  lua_pushvalue(L, first + 1);
  lua_pushinteger(L, first);
  if (state->limits.no_files)
    lua_pushnil(L);
  else
    push_callers(L);
  gpu_planner_call(L, state, "gpu.program.request", "make", 4);
  if (lua_type(L, -1) == LUA_TSTRING) { /* why a file could not be read */
    luaL_pushfail(L);
    lua_insert(L, -2);
    return 2;
  }
  gpu_lua_push_program(L, state, context);
  return 1;
}

void gpu_lua_push_request(lua_State *L, int index) {
  lua_getiuservalue(L, index, REQUEST);
}

static int find_global(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_context *context = ((gpu_program *)gpu_lua_check(L, state, 1, GPU_SLOT_PROGRAM))->home;
  gpu_lua_check_text(L, 2);
  lua_settop(L, 2);
  gpu_lua_ready(L, context);
  lua_getiuservalue(L, 1, REQUEST);
  push_target(L, context);
  lua_pushvalue(L, 2);
  gpu_planner_call(L, state, "gpu.program", "variable", 3);
  lua_getfield(L, 3, "symbol");
  lua_getfield(L, 3, "type");
  gpu_layout layout = {.type = gpu_lua_check_type(L, 5)};
  for (int d = 1; lua_rawgeti(L, 3, d) != LUA_TNIL;) d++;
  lua_pop(L, 1);
  size_t bytes = gpu_lua_check_shape(L, state, 6, &layout);

  gpu_buffer *buffer = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *buffer, 0);
  gpu_module *module = gpu_lua_push_plan(L, state, 1, context);
  lua_pop(L, 1);
  gpu_error error;
  gpu_block *block = gpu_module_global(module, lua_tostring(L, 4), &error);
  if (!block) gpu_lua_raise(L, &error);
  *buffer = (gpu_buffer){block, block->generation, .bytes = bytes, .layout = layout};
  if (block->size < bytes)
    gpu_lua_fail(L, GPU_DRIVER_ERROR, "'%s' has %zu bytes, not %zu", lua_tostring(L, 2),
                 block->size, bytes);
  return 1;
}

/* Pushes the plan that the program at 1 has for its home, without touching the device. */
static void push_home_plan(lua_State *L) {
  const gpu_program *program = gpu_lua_check(L, gpu_lua_state(L), 1, GPU_SLOT_PROGRAM);
  lua_getiuservalue(L, 1, MODULES);
  lua_rawgetp(L, -1, program->home);
  lua_getiuservalue(L, -1, 1);
}

static int get(lua_State *L) {
  lua_settop(L, 2);
  lua_pushliteral(L, "log");
  if (lua_rawequal(L, 2, 3)) {
    push_home_plan(L);
    lua_getfield(L, -1, "log");
  } else {
    lua_pushvalue(L, 2);
    lua_rawget(L, lua_upvalueindex(2));
  }
  return 1;
}

static int print(lua_State *L) {
  push_home_plan(L);
  gpu_planner_call(L, gpu_lua_state(L), "gpu.show", "program", 1);
  return 1;
}

void gpu_lua_define_program_type(lua_State *L, gpu_state *state, lua_CFunction find_kernel) {
  static const luaL_Reg metamethods[] = {{"__index", get}, {"__tostring", print}, {NULL, NULL}};
  const luaL_Reg methods[] = {{"kernel", find_kernel}, {"global", find_global}, {NULL, NULL}};
  static const luaL_Reg owner[] = {{"__gc", drop_module}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_PROGRAM, "program", metamethods, methods);
  gpu_lua_define(L, state, GPU_SLOT_MODULE, "module", owner, NULL);
}
