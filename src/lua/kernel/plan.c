/* From the compiler's result to a plan, and from a plan's source to a kernel. */
#include "lua/kernel/plan.h"

#include "lua/planner/planner.h"

#include <string.h>

#define MOST_HELD 32 /* kernels that are kept for closures yet to come */
#define GPU_ITEMS 256
#define CPU_ITEMS 64 /* a group runs on one core, so smaller ones share the work better */

static lua_Integer get_integer(lua_State *L, const char *key) {
  lua_Integer value = lua_getfield(L, -1, key) == LUA_TNUMBER ? lua_tointeger(L, -1) : -1;
  lua_pop(L, 1);
  return value;
}

static int get_int(lua_State *L, const char *key) {
  return (int)get_integer(L, key);
}

static int get_length(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  int length = (int)lua_rawlen(L, -1);
  lua_pop(L, 1);
  return length;
}

static void fill_read(lua_State *L, gpu_read *read, int anchors) {
  static const char *const steps[] = {"argument", "upvalue", "bound",  "field",
                                      "element",  "option",  "length", NULL};
  static const char *const classes[] = {"nil",   "boolean", "integer", "float", "complex",
                                        "table", "buffer",  "strided", "shape", "texture",
                                        "same",  "choice",  NULL};
  read->step = (gpu_read_step)gpu_lua_get_choice(L, "step", steps);
  read->expected = (gpu_read_class)gpu_lua_get_choice(L, "class", classes);
  read->type = (gpu_type)gpu_lua_get_choice(L, "type", gpu_type_names);
  read->index = get_integer(L, "index");
  read->least = get_integer(L, "least");
  read->most = get_integer(L, "most");
  read->closed = gpu_lua_get_flag(L, "closed");
  read->keyed = gpu_lua_get_flag(L, "keyed");
  read->whole = gpu_lua_get_flag(L, "whole");
  read->written = gpu_lua_get_flag(L, "written");
  read->extent = get_int(L, "extent");
  read->key = get_int(L, "key");
  read->owner = get_int(L, "owner");
  read->same = get_int(L, "same");
  read->ends = get_int(L, "ends");
  read->rank = get_int(L, "rank");
  read->form = get_int(L, "form");
  read->word = get_int(L, "word");
  read->state = get_int(L, "state");
  read->length = get_int(L, "length");
  read->start = get_int(L, "start");
  read->identity = get_int(L, "identity");
  read->entries = get_int(L, "entries");
  read->words = get_int(L, "words");
  lua_rawgeti(L, anchors, get_int(L, "metatable"));
  read->metatable = lua_topointer(L, -1);
  lua_pop(L, 1);
}

static void read_read(lua_State *L, gpu_plan *plan, int i, int anchors) {
  fill_read(L, &plan->reads[i], anchors);
  plan->has_tables |= plan->reads[i].step == GPU_STEP_ELEMENT;
}

static void read_binding(lua_State *L, gpu_plan *plan, int i, int anchors) {
  fill_read(L, &plan->bindings[i], anchors);
}

static void read_warning(lua_State *L, gpu_plan *plan, int i, int anchors) {
  (void)anchors;
  gpu_warning *warning = &plan->warnings[i];
  *warning = (gpu_warning){i, get_int(L, "word"), gpu_lua_get_flag(L, "float"), 0};
  lua_getfield(L, -1, "from");
  warning->from = lua_tonumber(L, -1);
  lua_pop(L, 1);
}

static void read_step(lua_State *L, gpu_plan *plan, int i, int anchors) {
  (void)anchors;
  plan->steps[i].operation = (gpu_bound_operation)gpu_lua_get_choice(L, "op", gpu_bound_names);
  plan->steps[i].a = get_integer(L, "a");
  plan->steps[i].b = get_integer(L, "b");
}

static void read_claim(lua_State *L, gpu_plan *plan, int i, int anchors) {
  (void)anchors;
  plan->claims[i] =
      (gpu_claim){get_int(L, "value"), get_int(L, "most"), (double)get_integer(L, "least")};
}

/* A value of 4 bytes is the first half of its word: hosts and devices are little-endian. */
static void read_parameter(lua_State *L, gpu_plan *plan, int i, int anchors) {
  (void)anchors;
  static const char *const kinds[] = {"word",   "buffer", "shared",    "bound",
                                      "tables", "status", "operation", NULL};
  gpu_source_of_argument *source = &plan->sources[i];
  gpu_argument *argument = &plan->arguments[i];
  source->kind = gpu_lua_get_choice(L, "kind", kinds);
  source->index = get_int(L, "index");
  source->size = (size_t)get_integer(L, "size");
  if (source->kind == GPU_SOURCE_WORD)
    *argument = (gpu_argument){GPU_ARGUMENT_VALUE, source->size, &plan->words[source->index], {0}};
  else if (source->kind == GPU_SOURCE_BOUND)
    *argument = (gpu_argument){GPU_ARGUMENT_VALUE, sizeof source->count, &source->count, {0}};
  else
    argument->kind = source->kind == GPU_SOURCE_SHARED ? GPU_ARGUMENT_LOCAL : GPU_ARGUMENT_MEMORY;
}

static void read_list(lua_State *L, const char *key, gpu_plan *plan, int anchors,
                      void (*read)(lua_State *, gpu_plan *, int, int)) {
  lua_getfield(L, -1, key);
  for (int i = 0; lua_rawgeti(L, -1, i + 1) != LUA_TNIL; i++, lua_pop(L, 1))
    read(L, plan, i, anchors);
  lua_pop(L, 2);
}

/* The next array in a plan's memory; with a NULL `memory` it only counts the bytes. */
static void *carve(char *memory, size_t *used, int count, size_t size) {
  void *array = memory ? memory + *used : NULL;
  *used += ((size_t)count * size + 7) / 8 * 8;
  return array;
}

static size_t lay_out(gpu_plan *plan, char *memory, int words) {
  size_t used = 0;
  carve(memory, &used, 1, sizeof *plan);
  plan->words = carve(memory, &used, words, sizeof *plan->words);
  plan->reads = carve(memory, &used, plan->read_count, sizeof *plan->reads);
  plan->bindings = carve(memory, &used, plan->binding_count, sizeof *plan->bindings);
  plan->warnings = carve(memory, &used, plan->warning_count, sizeof *plan->warnings);
  plan->steps = carve(memory, &used, plan->step_count, sizeof *plan->steps);
  plan->claims = carve(memory, &used, plan->claim_count, sizeof *plan->claims);
  plan->sources = carve(memory, &used, plan->count, sizeof *plan->sources);
  plan->arguments = carve(memory, &used, plan->count, sizeof *plan->arguments);
  plan->blocks = carve(memory, &used, plan->count, sizeof(gpu_block *));
  return used;
}

/* Pushes the result's anchors, with each handle replaced by its object. */
static void push_anchors(lua_State *L, lua_State *values) {
  lua_getfield(L, -1, "anchors");
  if (!lua_checkstack(values, 1)) gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "not enough memory");
  for (int i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    if (!lua_isinteger(L, -1)) continue;
    lua_pushvalue(values, (int)lua_tointeger(L, -1));
    lua_xmove(values, L, 1);
    lua_rawseti(L, -3, i);
  }
  lua_pop(L, 1);
}

gpu_plan *gpu_lua_make_plan(lua_State *L, lua_State *values) {
  int result = lua_gettop(L), words = get_int(L, "words");
  gpu_plan made = {.read_count = get_length(L, "reads"),
                   .binding_count = get_length(L, "bindings"),
                   .warning_count = get_length(L, "warnings"),
                   .step_count = get_length(L, "steps"),
                   .claim_count = get_length(L, "claims"),
                   .count = get_length(L, "parameters"),
                   .anchor_count = get_length(L, "anchors"),
                   .result = (gpu_type)gpu_lua_get_choice(L, "result", gpu_type_names),
                   .lanes = (size_t)get_integer(L, "lanes"),
                   .doubles = gpu_lua_get_flag(L, "doubles"),
                   .cooperative = gpu_lua_get_flag(L, "cooperative"),
                   .whole_launch = gpu_lua_get_flag(L, "whole_launch")};
  lua_getfield(L, result, "context");
  made.context = lua_touserdata(L, -1);
  lua_pop(L, 1);
  const gpu_device *device = made.context->device;
  made.most_items = device->type == GPU_TYPE_CPU ? CPU_ITEMS : GPU_ITEMS;
  if (made.most_items > device->max_group_size) made.most_items = device->max_group_size;

  push_anchors(L, values);
  size_t bytes = lay_out(&made, NULL, words);
  gpu_plan *plan = memset(lua_newuserdatauv(L, bytes, GPU_PLAN_KERNEL), 0, bytes);
  *plan = made;
  lay_out(plan, (char *)plan, words);
  lua_pushvalue(L, result);
  read_list(L, "reads", plan, result + 1, read_read);
  read_list(L, "bindings", plan, result + 1, read_binding);
  read_list(L, "warnings", plan, result + 1, read_warning);
  read_list(L, "steps", plan, result + 1, read_step);
  read_list(L, "claims", plan, result + 1, read_claim);
  read_list(L, "parameters", plan, result + 1, read_parameter);
  lua_setiuservalue(L, -2, GPU_PLAN_RESULT);
  lua_replace(L, result);
  lua_setiuservalue(L, result, GPU_PLAN_ANCHORS);
  return plan;
}

/* Takes the result on top, and leaves it there. */
static void describe_kernel(lua_State *L, const gpu_plan *plan, gpu_kernel *kernel,
                            const char *name) {
  for (int i = 0; i < plan->count; i++) {
    const gpu_source_of_argument *source = &plan->sources[i];
    if (source->kind == GPU_SOURCE_STATUS) kernel->status = i + 1;
    if (source->kind == GPU_SOURCE_WORD && source->index == GPU_WORD_SEED) kernel->seed = i + 1;
    if (source->kind == GPU_SOURCE_WORD && source->index == GPU_WORD_LAUNCH) kernel->draw = i + 1;
  }
  kernel->prints = gpu_lua_get_flag(L, "prints");
  snprintf(kernel->name, sizeof kernel->name, "%s", name);
  kernel->tag = (uint64_t)get_integer(L, "tag");
  lua_getfield(L, -1, "sites");
  const char *sites = lua_tolstring(L, -1, &kernel->sites_size);
  gpu_error error;
  kernel->sites = gpu_allocate(kernel->sites_size, &error);
  if (!kernel->sites) gpu_lua_raise(L, &error);
  memcpy(kernel->sites, sites, kernel->sites_size);
  lua_pop(L, 1);
}

/* The closures of one function give one source, so they share its kernel. Pushes the state's table
 * of those, this plan's key there, and its kernel if that is there. */
static bool find_built(lua_State *L, const gpu_state *state, int index, const char *name) {
  const gpu_plan *plan = lua_touserdata(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_lua_push_slot(L, state, GPU_SLOT_GENERATED);
  lua_pushfstring(L, "%s %s\n", plan->context->device->id, name);
  lua_getiuservalue(L, index, GPU_PLAN_RESULT);
  lua_getfield(L, -1, "source");
  lua_replace(L, -2);
  lua_concat(L, 2);
  lua_pushvalue(L, -1);
  return lua_rawget(L, -3) != LUA_TNIL && ((gpu_kernel_object *)lua_touserdata(L, -1))->at_home;
}

static void push_program(lua_State *L, gpu_state *state, int index) {
  if (lua_getiuservalue(L, index, GPU_PLAN_PROGRAM) != LUA_TNIL) return;
  lua_getiuservalue(L, index, GPU_PLAN_RESULT);
  lua_getfield(L, -1, "source");
  lua_getfield(L, -2, "flags");
  gpu_planner_call(L, state, "gpu.program.request", "generated", 2);
  gpu_lua_push_unbuilt(L, state, ((gpu_plan *)lua_touserdata(L, index))->context);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, index, GPU_PLAN_PROGRAM);
}

/* Takes a kernel on top, and leaves it there. Where a script makes a kernel anew at each call, none
 * may be alive when garbage is collected, and the next would be built again. So the metatable of
 * the weak table at `built` holds the latest of those, with their count at 0. */
static void hold(lua_State *L, int built) {
  lua_getmetatable(L, built);
  bool held = false;
  for (int i = 1; !held && i <= MOST_HELD; i++, lua_pop(L, 1))
    held = lua_rawgeti(L, -1, i) != LUA_TNIL && lua_rawequal(L, -1, -3);
  if (!held) {
    lua_rawgeti(L, -1, 0);
    lua_Integer count = lua_tointeger(L, -1);
    lua_copy(L, -3, -1);
    lua_rawseti(L, -2, count % MOST_HELD + 1);
    lua_pushinteger(L, count + 1);
    lua_rawseti(L, -2, 0);
  }
  lua_pop(L, 1);
}

void gpu_lua_build_plan(lua_State *L, gpu_state *state, int index, const char *name) {
  gpu_plan *plan = lua_touserdata(L, index);
  int top = lua_gettop(L), built = top + 1, key = top + 2;
  if (!find_built(L, state, index, name)) {
    push_program(L, state, index);
    gpu_lua_push_kernel(L, state, lua_gettop(L), NULL, 1);
    lua_getiuservalue(L, index, GPU_PLAN_RESULT);
    describe_kernel(L, plan, ((gpu_kernel_object *)lua_touserdata(L, -2))->at_home, name);
    lua_pop(L, 1);
    lua_pushvalue(L, key);
    lua_pushvalue(L, -2);
    lua_rawset(L, built);
  }
  lua_getiuservalue(L, index, GPU_PLAN_RESULT);
  bool recurs = gpu_lua_get_flag(L, "recurs");
  lua_pop(L, 1);
  if (recurs) hold(L, built);
  plan->object = lua_touserdata(L, -1);
  lua_setiuservalue(L, index, GPU_PLAN_KERNEL);
  size_t most = plan->object->at_home->function.max_group_size;
  if (plan->most_items > most) plan->most_items = most;
  lua_settop(L, top);
}

void gpu_lua_start_plan(lua_State *L, gpu_state *state, int index, const char *name) {
  const gpu_plan *plan = lua_touserdata(L, index);
  if (plan->object || find_built(L, state, index, name)) {
    lua_pushnil(L);
    return;
  }
  push_program(L, state, index);
  gpu_lua_start_program(L, state, lua_gettop(L), plan->context);
}
