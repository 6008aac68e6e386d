#include "lua/kernel/warnings.h"

#include "lua/kernel/gather.h"

#include <math.h>
#include <string.h>

/* Takes the message on top. */
static GPU_RARE void log_once(const gpu_function_call *call) {
  lua_State *L = call->L;
  lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_PLANS);
  const char *message = lua_tostring(L, -2);
  if (lua_getfield(L, -1, message) != LUA_TNIL) return;
  lua_pushboolean(L, true);
  lua_setfield(L, -3, message);
  gpu_lua_log(L, call->state, GPU_LOG_WARNING, message);
}

/* Pushes a field of an entry in one of the lists of the compiler's result. */
static GPU_RARE const char *push_text(lua_State *L, const gpu_plan *plan, const char *list,
                                      ptrdiff_t entry, const char *field) {
  gpu_lua_push_variant(L, plan);
  lua_getiuservalue(L, -1, GPU_PLAN_RESULT);
  lua_getfield(L, -1, list);
  lua_rawgeti(L, -1, entry + 1);
  lua_getfield(L, -1, field);
  return lua_tostring(L, -1);
}

static bool is_due(const gpu_warning *warning, const int64_t *words) {
  if (warning->word < 0) return true;
  if (!warning->is_float) return fabs((double)words[warning->word]) >= warning->from;
  float value;
  memcpy(&value, &words[warning->word], sizeof value);
  return fabsf(value) >= warning->from && fabsf(value) < 0x1p63F; /* above that it means "any" */
}

/* Takes the value on top. Gives the first binding at or below it that no longer holds, or NULL. */
static gpu_read *find_replaced(lua_State *L, gpu_read *binding, int anchors) {
  int value = lua_gettop(L);
  gpu_read *found = NULL;
  if (binding->same >= 0) {
    lua_rawgeti(L, anchors, binding->same);
    if (!lua_rawequal(L, value, -1)) found = binding;
  }
  for (gpu_read *below = binding + 1; !found && below < binding + binding->extent;
       below += below->extent) {
    luaL_checkstack(L, 2, NULL);
    if (lua_istable(L, value))
      gpu_lua_push_field(L, value, below, anchors);
    else
      lua_pushnil(L);
    found = find_replaced(L, below, anchors);
  }
  lua_settop(L, value - 1);
  return found;
}

static bool push_replaced(const gpu_function_call *call, gpu_plan *plan) {
  lua_State *L = call->L;
  gpu_lua_push_variant(L, plan);
  lua_getiuservalue(L, -1, GPU_PLAN_ANCHORS);
  int anchors = lua_gettop(L);
  gpu_read *found = NULL, *end = plan->bindings + plan->binding_count;
  for (gpu_read *root = plan->bindings; !found && root < end; root += root->extent) {
    gpu_lua_push_root(L, root, anchors);
    found = find_replaced(L, root, anchors);
    lua_settop(L, anchors);
  }
  if (!found) return false;
  found->same = -1;
  const char *name = push_text(L, plan, "bindings", found - plan->bindings, "name");
  lua_pushfstring(L,
                  "'%s' has been replaced, but kernel '%s' still calls the function that it was "
                  "compiled with; make the kernel again, or pass the function as an argument",
                  name, call->kernel->name);
  return true;
}

static bool push_due(lua_State *L, gpu_plan *plan) {
  for (int i = 0; i < plan->warning_count; i++) {
    gpu_warning *warning = &plan->warnings[i];
    if (!is_due(warning, plan->words)) continue;
    int entry = warning->entry;
    memmove(warning, warning + 1, (size_t)(--plan->warning_count - i) * sizeof *warning);
    push_text(L, plan, "warnings", entry, "message");
    return true;
  }
  return false;
}

GPU_RARE bool gpu_lua_warn(const gpu_function_call *call, gpu_plan *plan) {
  lua_State *L = call->L;
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  bool found = push_due(L, plan) || (plan->binding_count > 0 && push_replaced(call, plan));
  if (found) log_once(call);
  lua_settop(L, top);
  return found;
}
