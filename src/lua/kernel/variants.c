#include "lua/kernel/variants.h"

#include "lua/kernel/gather.h"
#include "lua/kernel/globals.h"
#include "lua/kernel/queue.h"
#include "lua/kernel/script.h"
#include "lua/kernel/warnings.h"
#include "lua/planner/planner.h"

#define MOST_PLANS 64
#define MOST_COMPILATIONS 16 /* for one launch, while finalizers change what it reads */

/* The script cannot drop an applied kernel, so its plans hold what they name weakly. */
static bool has_anchors(lua_State *L, const gpu_plan *plan) {
  bool all = true;
  for (int i = 1; all && i <= plan->anchor_count; i++, lua_pop(L, 1))
    all = lua_rawgeti(L, -1, i) != LUA_TNIL;
  return all;
}

static gpu_gathered gather(const gpu_function_call *self, gpu_plan *plan) {
  lua_State *L = self->L;
  if (plan->anchor_count == 0) return gpu_lua_gather(L, self->state, plan, 0);
  gpu_lua_push_variant(L, plan);
  lua_getiuservalue(L, -1, GPU_PLAN_ANCHORS);
  gpu_gathered result = !self->kernel->applied || has_anchors(L, plan)
                            ? gpu_lua_gather(L, self->state, plan, lua_gettop(L))
                            : GPU_GATHER_MISMATCH;
  lua_pop(L, 2);
  return result;
}

static gpu_plan *find_plan(gpu_function_call *self, gpu_plan_level level) {
  for (gpu_plan **link = &self->kernel->plans, *plan; (plan = *link) != NULL; link = &plan->next) {
    if (plan->level != level || plan->dimensions != self->rank ||
        plan->given != self->top - GPU_CALL_SIZE ||
        plan->loop_steps != self->state->limits.loop_steps)
      continue;
    gpu_gathered result = gather(self, plan);
    if (result == GPU_GATHER_MISMATCH) continue;
    self->wide |= result == GPU_GATHER_WIDE;
    *link = plan->next;
    plan->next = self->kernel->plans;
    return self->kernel->plans = plan;
  }
  return NULL;
}

/* Sets `doubted` in the request on top. The bold plan's claims are in the compiler's order. */
static void set_doubts(lua_State *L, const gpu_plan *bold) {
  lua_newtable(L);
  for (int i = 0; bold && i < bold->claim_count; i++) {
    if (gpu_claim_holds(&bold->claims[i], bold->steps)) continue;
    lua_pushboolean(L, true);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "doubted");
}

static void push_request(const gpu_function_call *self, gpu_plan_level level,
                         const gpu_plan *bold) {
  lua_State *L = self->L;
  const gpu_lua_function *kernel = self->kernel;
  lua_newtable(L);
  if (level <= GPU_PLAN_CAREFUL) set_doubts(L, bold);
  gpu_lua_set_text(L, "name", kernel->name);
  if (kernel->real[0]) gpu_lua_set_text(L, "float", kernel->real);
  gpu_lua_set_boolean(L, "exact", kernel->exact);
  gpu_lua_set_boolean(L, "checked", kernel->checked);
  if (self->state->limits.loop_steps)
    gpu_lua_set_integer(L, "loop_steps", self->state->limits.loop_steps);
  gpu_lua_set_boolean(L, "wide", level == GPU_PLAN_WIDE);
  gpu_lua_set_boolean(L, "follows_buffers", kernel->origin.follows_buffers);
  gpu_lua_set_integer(L, "dimensions", (uint64_t)self->rank);
  gpu_lua_set_integer(L, "count", (uint64_t)(self->top - GPU_CALL_SIZE));
  lua_pushlightuserdata(L, kernel->origin.home);
  lua_setfield(L, -2, "home");
  lua_newtable(L);
  lua_setfield(L, -2, "answers");
  if (!kernel->applied) return;
  lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_OPERATION);
  lua_setfield(L, -2, "operation");
}

/* Takes the plan on top, and leaves it there. */
static void keep_plan(const gpu_function_call *self, gpu_plan *plan) {
  lua_State *L = self->L;
  lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_PLANS);
  lua_pushvalue(L, -2);
  lua_rawsetp(L, -2, plan);
  plan->next = self->kernel->plans;
  self->kernel->plans = plan;
  for (int count = 1; plan->next && count < MOST_PLANS; count++) plan = plan->next;
  if (plan->next) {
    lua_pushnil(L);
    lua_rawsetp(L, -2, plan->next);
    plan->next = NULL;
  }
  lua_pop(L, 1);
}

static GPU_RARE void compile(const gpu_function_call *self, gpu_plan_level level,
                             const gpu_plan *bold) {
  lua_State *L = self->L;
  int count = self->top - GPU_CALL_SIZE, top = lua_gettop(L);
  bool applied = self->kernel->applied;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  if (bold) gpu_lua_push_variant(L, bold);
  gpu_script script = {lua_newthread(L), self->state};
  if (!lua_checkstack(script.values, count + 1))
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  if (applied)
    lua_pushvalue(L, GPU_CALL_FUNCTION);
  else
    lua_getiuservalue(L, GPU_CALL_KERNEL, GPU_FUNCTION_CLOSURE);
  for (int index = GPU_CALL_ARGUMENTS; index <= self->top; index++) lua_pushvalue(L, index);
  lua_xmove(L, script.values, count + 1);
  push_request(self, level, bold);
  do {
    lua_pushlightuserdata(L, &script);
    lua_pushvalue(L, -2);
    gpu_planner_call(L, self->state, applied ? "gpu.engines.apply" : "gpu.compiler", "plan", 2);
  } while (gpu_lua_answer(self, script.values));
  if (lua_getfield(L, -1, "misuse") != LUA_TNIL) {
    lua_getfield(L, -2, "position");
    gpu_lua_bad_argument_to(L, (int)lua_tointeger(L, -1), self->kernel->name, lua_tostring(L, -2));
  }
  lua_pop(L, 1);
  gpu_plan *plan = gpu_lua_make_plan(L, script.values);
  plan->level = level;
  plan->dimensions = self->rank;
  plan->given = count;
  plan->loop_steps = self->state->limits.loop_steps;
  if (applied) {
    lua_getiuservalue(L, -1, GPU_PLAN_ANCHORS);
    gpu_lua_make_weak(L, "v");
    lua_pop(L, 1);
  }
  keep_plan(self, plan);
  lua_settop(L, top);
}

static bool claims_hold(const gpu_plan *plan) {
  for (int i = 0; i < plan->claim_count; i++)
    if (!gpu_claim_holds(&plan->claims[i], plan->steps)) return false;
  return true;
}

static GPU_RARE void give_lengths(const gpu_function_call *self, const gpu_plan *plan) {
  plan->words[GPU_WORD_ITEMS] = (int64_t)self->given.size[0];
  for (int d = 0; d < self->rank; d++) plan->words[GPU_WORD_SIZE + d] = (int64_t)self->lengths[d];
}

gpu_plan *gpu_lua_choose_variant(gpu_function_call *self) {
  gpu_plan_level level = self->wide ? GPU_PLAN_WIDE : GPU_PLAN_BOLD;
  const gpu_plan *bold = NULL;
  for (int compilations = 0; compilations < MOST_COMPILATIONS;) {
    gpu_plan *plan = find_plan(self, level);
    if (!plan) {
      compile(self, level, level == GPU_PLAN_CAREFUL ? bold : NULL);
      level = self->wide ? GPU_PLAN_WIDE : GPU_PLAN_BOLD;
      compilations++;
    } else if (self->wide && level != GPU_PLAN_WIDE) {
      level = GPU_PLAN_WIDE;
    } else if (!self->has_items) {
      return plan;
    } else {
      gpu_plan_shape(plan, &self->given, &self->launch);
      if (self->rank > 3) give_lengths(self, plan);
      gpu_bounds_evaluate(plan->steps, plan->step_count, plan->words);
      if (!claims_hold(plan)) {
        bold = plan;
        level = level == GPU_PLAN_BOLD ? GPU_PLAN_CAREFUL : GPU_PLAN_NARROW;
      } else if (!(plan->warning_count | plan->binding_count) || !gpu_lua_warn(self, plan)) {
        return plan;
      } else {
        level = self->wide ? GPU_PLAN_WIDE : GPU_PLAN_BOLD;
      }
    }
  }
  gpu_lua_fail(self->L, GPU_NOT_ALLOWED, "the values that '%s' reads keep changing their types",
               self->kernel->name);
}

GPU_RARE void gpu_lua_build_variant(const gpu_function_call *self, const gpu_plan *plan) {
  gpu_lua_push_variant(self->L, plan);
  gpu_lua_build_plan(self->L, self->state, lua_gettop(self->L), self->kernel->name);
  lua_pop(self->L, 1);
}

gpu_plan *gpu_lua_plan_applied(lua_State *L, gpu_state *state, int last, bool built) {
  gpu_function_call self = {L,
                            state,
                            lua_touserdata(L, GPU_CALL_KERNEL),
                            last,
                            .given = {.dimensions = 1, .size = {1, 1, 1}},
                            .has_items = true,
                            .rank = 1};
  for (;;) {
    gpu_plan *plan = gpu_lua_choose_variant(&self);
    if (plan->object || !built) return plan;
    gpu_lua_build_variant(&self, plan);
  }
}
