#include "lua/kernel/kernel.h"

#include "lua/event.h"
#include "lua/planner/planner.h"
#include "lua/texture/object.h"

#include <string.h>

enum { PROGRAM = 1, DESCRIPTION, BY_DEVICE };

static size_t get_size(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  size_t value = (size_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

/* The table keeps the string alive. */
static const char *get_text(lua_State *L, const char *key) {
  const char *value = lua_getfield(L, -1, key) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  lua_pop(L, 1);
  return value;
}

static void read_parameter(lua_State *L, gpu_parameter *parameter) {
  static const char *const kinds[] = {"scalar", "vector", "boolean", "struct",  "buffer",
                                      "local",  "image",  "sampler", "texture", NULL};
  parameter->kind = (gpu_parameter_kind)gpu_lua_get_choice(L, "kind", kinds);
  parameter->type = (gpu_type)gpu_lua_get_choice(L, "type", gpu_type_names);
  parameter->lanes = (int)get_size(L, "lanes");
  parameter->size = get_size(L, "size");
  parameter->alignment = get_size(L, "alignment");
  parameter->writable = gpu_lua_get_flag(L, "writable");
  gpu_append(parameter->name, sizeof parameter->name, "%s", get_text(L, "name"));
}

/* Makes the kernel that the table on top describes. */
static gpu_kernel *make_kernel(lua_State *L, gpu_module *module) {
  const char *symbol = get_text(L, "symbol");
  lua_getfield(L, -1, "parameters");
  int count = (int)lua_rawlen(L, -1);
  gpu_error error;
  gpu_kernel *kernel = gpu_module_kernel(module, symbol, count, &error);
  if (!kernel) gpu_lua_raise(L, &error);
  for (int i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    read_parameter(L, &kernel->parameters[i]);
  }
  lua_pop(L, 1);
  gpu_append(kernel->name, sizeof kernel->name, "%s", get_text(L, "name"));
  kernel->translated = gpu_lua_get_flag(L, "translated");
  kernel->whole_groups = gpu_lua_get_flag(L, "whole_groups");
  kernel->function.divisible = gpu_lua_get_flag(L, "divisible");
  kernel->grouped = gpu_lua_get_flag(L, "grouped");
  /* A library's shared memory is out of the source scan's sight. */
  kernel->cooperative = gpu_lua_get_flag(L, "cooperative") ||
                        (kernel->whole_groups && kernel->function.static_shared > 0);
  if (lua_getfield(L, -1, "group") == LUA_TTABLE) {
    for (int d = 0; d < 3; d++, lua_pop(L, 1)) {
      lua_rawgeti(L, -1, d + 1);
      kernel->group[d] = (size_t)lua_tointeger(L, -1);
    }
  }
  lua_pop(L, 1);
  return kernel;
}

/* Pushes the description of a program's kernel on a device, and returns the kernel. */
static gpu_kernel *open_kernel(lua_State *L, gpu_state *state, int program, gpu_context *context,
                               const char *name, int argument) {
  gpu_module *module = gpu_lua_push_plan(L, state, program, context);
  int plan = lua_gettop(L);
  lua_getfield(L, plan, "names");
  lua_pushstring(L, name);
  lua_pushinteger(L, argument);
  gpu_planner_call(L, state, "gpu.program", "choose", 3);
  lua_getfield(L, plan, "kernels");
  lua_rawgeti(L, -1, lua_tointeger(L, -2));
  lua_replace(L, plan);
  lua_settop(L, plan);
  if (gpu_lua_get_flag(L, "refusal"))
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "%s", get_text(L, "refusal"));
  if (lua_getfield(L, plan, "opened") == LUA_TNIL) {
    lua_pop(L, 1);
    lua_pushlightuserdata(L, make_kernel(L, module));
    lua_pushvalue(L, -1);
    lua_setfield(L, plan, "opened");
  }
  gpu_kernel *kernel = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return kernel;
}

void gpu_lua_push_kernel(lua_State *L, gpu_state *state, int program, const char *name,
                         int argument) {
  gpu_program origin = *(gpu_program *)lua_touserdata(L, program);
  gpu_kernel_object *object = gpu_lua_new(L, state, GPU_SLOT_KERNEL, sizeof *object, 3);
  object->origin = origin;
  object->at_home = object->latest = open_kernel(L, state, program, origin.home, name, argument);
  lua_setiuservalue(L, -2, DESCRIPTION);
  lua_pushvalue(L, program);
  lua_setiuservalue(L, -2, PROGRAM);
  lua_newtable(L);
  lua_setiuservalue(L, -2, BY_DEVICE);
}

gpu_kernel *gpu_lua_kernel_on(lua_State *L, gpu_state *state, int index, gpu_context *context) {
  gpu_kernel_object *object = lua_touserdata(L, index);
  if (!object->at_home) luaL_error(L, GPU_KERNEL_COLLECTED);
  if (context == object->origin.home) return object->at_home;
  if (context == object->latest->module->context) return object->latest;
  int top = lua_gettop(L);
  lua_getiuservalue(L, index, BY_DEVICE);
  if (lua_rawgetp(L, top + 1, context) == LUA_TNIL) {
    lua_getiuservalue(L, index, PROGRAM);
    lua_getiuservalue(L, index, DESCRIPTION);
    lua_pushlightuserdata(L, open_kernel(L, state, top + 3, context, get_text(L, "name"), 1));
    lua_pushvalue(L, -1);
    lua_rawsetp(L, top + 1, context);
  }
  object->latest = lua_touserdata(L, -1);
  lua_settop(L, top);
  return object->latest;
}

/* A finalizer that kept a kernel must not reach a module that has been unloaded. */
static int collect(lua_State *L) {
  gpu_kernel_object *object = gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_KERNEL);
  object->at_home = object->latest = NULL;
  return 0;
}

gpu_context *gpu_lua_launch_context(lua_State *L, const gpu_state *state) {
  const gpu_kernel_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_KERNEL);
  for (int index = 3; object->origin.follows_buffers && index <= lua_gettop(L); index++) {
    const gpu_buffer *buffer = gpu_lua_test_memory(L, state, index);
    if (buffer && buffer->block) return buffer->block->context;
  }
  return object->origin.home;
}

/* A C kernel has one form for all its arguments, so only their device counts. */
static int compile_ahead(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_context *context = gpu_lua_launch_context(L, state);
  lua_getiuservalue(L, 1, PROGRAM);
  gpu_lua_start_program(L, state, lua_gettop(L), context);
  gpu_lua_push_job_event(L, state);
  return 1;
}

static int get(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_check(L, state, 1, GPU_SLOT_KERNEL);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  lua_getiuservalue(L, 1, DESCRIPTION);
  if (strcmp(key, "name") == 0) {
    lua_getfield(L, -1, "name");
  } else if (strcmp(key, "params") == 0) {
    gpu_planner_call(L, state, "gpu.program", "params", 1);
    gpu_planner_make_printable(L, state, "params");
  } else {
    lua_getfield(L, lua_upvalueindex(2), key);
  }
  return 1;
}

static int print(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_check(L, state, 1, GPU_SLOT_KERNEL);
  lua_getiuservalue(L, 1, DESCRIPTION);
  gpu_planner_call(L, state, "gpu.show", "kernel", 1);
  return 1;
}

void gpu_lua_define_kernel_type(lua_State *L, gpu_state *state, lua_CFunction launch) {
  const luaL_Reg metamethods[] = {
      {"__call", launch}, {"__index", get}, {"__tostring", print}, {"__gc", collect}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"compile", compile_ahead}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_KERNEL, "kernel", metamethods, methods);
}
