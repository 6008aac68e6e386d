#include "lua/dispatch/applied.h"

#include "lua/kernel/function.h"
#include "lua/kernel/globals.h"
#include "lua/kernel/prototype.h"
#include "lua/kernel/queue.h"
#include "lua/planner/family.h"

#include <string.h>

#define MOST_KEPT 1024 /* kernels; a script that loads functions without end must not grow */

/* A built-in has no lines to blame a failure on, so it is told apart by those of its callers. */
static void push_key(lua_State *L, gpu_state *state, const gpu_context *context, const void *key,
                     size_t size, const lua_Debug *caller) {
  gpu_lua_push_prototype(L, state, GPU_CALL_FUNCTION);
  const uint64_t words[] = {(uint64_t)lua_tointeger(L, -1), (uintptr_t)context,
                            caller ? (uint64_t)caller->currentline : 0, size};
  lua_pop(L, 1);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addlstring(&text, (const char *)words, sizeof words);
  luaL_addlstring(&text, key, size);
  if (caller) luaL_addstring(&text, caller->short_src);
  luaL_pushresult(&text);
}

/* Takes a key and its kernel, on top of the state's table, and leaves them there. That table has
 * its count at 1. */
static void keep(lua_State *L, gpu_state *state) {
  lua_rawgeti(L, -3, 1);
  lua_Integer count = lua_tointeger(L, -1) % MOST_KEPT;
  lua_pop(L, 1);
  if (count == 0) {
    lua_newtable(L);
    lua_copy(L, -1, -4);
    gpu_lua_set_slot(L, state, GPU_SLOT_APPLIED);
  }
  lua_pushinteger(L, count + 1);
  lua_rawseti(L, -4, 1);
  lua_pushvalue(L, -2);
  lua_pushvalue(L, -2);
  lua_rawset(L, -5);
}

void gpu_applied_find(lua_State *L, gpu_state *state, gpu_context *context, const void *key,
                      size_t key_size, gpu_describer describe) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_Debug place, *caller = lua_iscfunction(L, GPU_CALL_FUNCTION) ? &place : NULL;
  if (caller) gpu_family_find_caller(L, caller);
  gpu_lua_push_slot(L, state, GPU_SLOT_APPLIED);
  push_key(L, state, context, key, key_size, caller);
  lua_pushvalue(L, -1);
  if (lua_rawget(L, -3) == LUA_TNIL) {
    lua_newtable(L);
    describe(L, key);
    lua_getfield(L, -1, "name");
    lua_replace(L, -4);
    lua_setfield(L, -2, "description");
    gpu_lua_set_integer(L, "group", gpu_group_size(context->device));
    if (caller) gpu_lua_set_text(L, "file", caller->short_src);
    if (caller) gpu_lua_set_integer(L, "line", (uint64_t)caller->currentline);
    gpu_lua_push_applied(L, state, context, lua_tostring(L, -2));
    lua_replace(L, -2);
    keep(L, state);
  }
  lua_replace(L, GPU_CALL_KERNEL);
  lua_pop(L, 2);
  gpu_lua_fetch_globals(L);
}

bool gpu_applied_launch(lua_State *L, gpu_state *state, gpu_plan *plan, size_t groups,
                        gpu_arguments *list, int *attempts) {
  if (plan->object->at_home && gpu_arguments_settle(L, list, plan->object->at_home)) return false;
  size_t group = gpu_group_size(plan->context->device);
  gpu_launch launch,
      given = {.dimensions = 1, .size = {groups * group, 1, 1}, .group = {group, 1, 1}};
  gpu_plan_shape(plan, &given, &launch);
  gpu_arguments_resolve(L, list, plan->object->at_home, plan->blocks);
  memcpy(plan->arguments, list->arguments, (size_t)list->count * sizeof *list->arguments);
  return gpu_lua_queue_plan(L, state, plan, &launch, false, attempts);
}
