#include "lua/dispatch/elementwise.h"

#include "lua/buffer/create.h"
#include "lua/buffer/element.h"
#include "lua/buffer/holding.h"
#include "lua/buffer/transfer.h"
#include "lua/dispatch/applied.h"
#include "lua/dispatch/schedule.h"

#include <string.h>

#define MOST_VALUES 8 /* that a rule takes */
#define CPU_GROUPS 64 /* at least, where it can: the function may be slow and its buffer short */
#define CPU_STEPS 512 /* at most, for each of them */
#define MOST_DERIVATIVES 16
#define NUMBER GPU_TYPE_COUNT

typedef struct variant {
  const gpu_context *context;
  gpu_schedule schedule;
  unsigned numbers; /* a bit for each value that is no buffer */
  gpu_kernel *kernel;
  struct variant *next;
} variant;

struct gpu_rule {
  gpu_type result, types[MOST_VALUES];
  int count, description; /* that is a reference in the registry */
  bool fuses, doubles;
  variant *variants;
};

_Static_assert(sizeof(gpu_buffer) > sizeof(gpu_complex), "buffer_at goes by the size");

typedef struct {
  lua_State *L;
  gpu_state *state;
  gpu_context *context;
  int first, last;   /* the values' places on the stack */
  gpu_layout layout; /* of the result */
  int count, number_count;
  const gpu_buffer *inputs[GPU_MAX_INPUTS];
  uint64_t numbers[2 * MOST_VALUES]; /* a c128 takes two */
  unsigned number_bits;
  gpu_schedule schedule;
  gpu_walk walk;
  gpu_arguments arguments;
  char derivatives[MOST_DERIVATIVES]; /* of a script's function: each is a buffer's place, or 0 */
} job;

/* The value if it is a buffer. A complex number is the one other userdata, and is smaller. */
static const gpu_buffer *buffer_at(lua_State *L, int index) {
  const gpu_buffer *buffer = lua_touserdata(L, index);
  return buffer && lua_rawlen(L, index) != sizeof(gpu_complex) ? buffer : NULL;
}

/* Reads the values. A target gives the shape; a rule's numbers are converted here. */
static bool begin(job *self, const gpu_rule *rule, const gpu_buffer *target) {
  self->count = self->number_count = 0;
  self->number_bits = 0;
  self->layout.rank = 0;
  if (target) self->layout = target->layout;
  for (int index = self->first; index <= self->last; index++) {
    const gpu_buffer *input = buffer_at(self->L, index);
    if (input) {
      if (!gpu_buffer_is_live(input) || input->block->pinned ||
          input->block->context != self->context)
        return false;
      if (self->layout.rank == 0)
        self->layout = input->layout;
      else if (!gpu_layout_same_shape(&self->layout, &input->layout) &&
               !gpu_layout_broadcast(&self->layout, &input->layout))
        return false;
      self->inputs[self->count++] = input;
    } else if (rule) {
      uint64_t *word = &self->numbers[self->number_count++];
      *word = 0;
      self->number_count += rule->types[index - self->first] == GPU_C128;
      self->number_bits |= 1U << (index - self->first);
      if (!gpu_lua_to_element(self->L, index, rule->types[index - self->first], word)) return false;
    }
  }
  return true;
}

/* Without a `target` the result is a new buffer, whose type may be NUMBER until it is known. */
static void choose(job *self, const gpu_buffer *target, bool positions) {
  gpu_schedule_choose(&self->schedule, &self->walk,
                      &(gpu_work){&self->layout, target, self->inputs, self->count, positions,
                                  gpu_group_size(self->context->device) == 1});
}

/* Pushes the description of a kernel, all but a rule's part of it. */
static void describe(lua_State *L, const job *self) {
  const gpu_schedule *chosen = &self->schedule;
  lua_newtable(L);
  gpu_lua_set_text(L, "engine", "elementwise");
  gpu_lua_set_text(L, "name", chosen->filters ? "filter" : "map");
  gpu_lua_set_text(L, "result", gpu_type_names[chosen->result]);
  gpu_lua_set_integer(L, "rank", chosen->rank);
  gpu_lua_set_integer(L, "lanes", chosen->lanes);
  gpu_lua_set_boolean(L, "narrow", chosen->narrow);
  if (chosen->tiled) gpu_lua_set_integer(L, "tiled", chosen->tiled);
  lua_pushlstring(L, chosen->steps, sizeof chosen->steps);
  lua_setfield(L, -2, "steps");
  lua_newtable(L);
  for (int index = self->first; index <= self->last; index++) {
    const gpu_buffer *input = buffer_at(L, index);
    if (input)
      lua_pushstring(L, gpu_type_names[input->layout.type]);
    else
      lua_pushboolean(L, false);
    lua_rawseti(L, -2, index - self->first + 1);
  }
  lua_setfield(L, -2, "operands");
}

/* Lists the arguments, and gives the groups. */
static size_t list_arguments(job *self, const gpu_buffer *result, size_t lanes) {
  gpu_arguments *list = &self->arguments;
  size_t count = gpu_buffer_count(result), group = gpu_group_size(self->context->device), steps = 1;
  if (group == 1)
    steps = gpu_smaller(gpu_divide_up(count, CPU_GROUPS * lanes), CPU_STEPS * (lanes > 1 ? 1 : 8));
  list->count = 0;
  gpu_arguments_add_buffer(list, result);
  for (int n = 0; n < self->count; n++) gpu_arguments_add_buffer(list, self->inputs[n]);
  for (int n = 0; n < self->number_count; n++) gpu_arguments_add_word(list, self->numbers[n]);
  gpu_arguments_add_word(list, count);
  if (group == 1) gpu_arguments_add_word(list, steps);
  size_t groups = gpu_divide_up(count, group * steps * lanes), shift;
  if (self->schedule.tiled) {
    groups = gpu_schedule_tiles(&self->schedule, &self->walk, &shift);
    gpu_arguments_add_word(list, shift);
  }
  for (int n = -1; self->schedule.rank > 0 && n < self->walk.count; n++)
    for (int d = 0; d < self->walk.rank; d++)
      gpu_arguments_add_word(list,
                             n < 0 ? self->walk.lengths[d] : (uint64_t)self->walk.strides[n][d]);
  return groups;
}

static GPU_RARE variant *add_variant(job *self, gpu_rule *rule) {
  lua_State *L = self->L;
  describe(L, self);
  lua_rawgeti(L, LUA_REGISTRYINDEX, rule->description);
  lua_getfield(L, -1, "name");
  lua_insert(L, -3);
  lua_setfield(L, -2, "rule");
  gpu_dispatch_compile(L, self->state, self->context);
  gpu_kernel *kernel = gpu_dispatch_open(L, self->state, self->context, lua_tostring(L, -2),
                                         self->schedule.rank ? "strided" : "flat", NULL);
  gpu_dispatch_keep(L, self->state);
  lua_pop(L, 1);
  variant *made = lua_newuserdatauv(L, sizeof *made, 0);
  gpu_dispatch_keep(L, self->state);
  *made = (variant){self->context, self->schedule, self->number_bits, kernel, rule->variants};
  return rule->variants = made;
}

/* Where the device has no f64, the error is due now. */
static GPU_RARE bool hold(const job *self, const gpu_rule *rule, int result) {
  lua_State *L = self->L;
  if (!rule->fuses || (rule->doubles && !self->context->device->f64)) return false;
  luaL_checkstack(L, MOST_VALUES + LUA_MINSTACK, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, rule->description);
  lua_pushvalue(L, result);
  for (int index = self->first; index <= self->last; index++) lua_pushvalue(L, index);
  return gpu_lua_hold(L, self->state, rule->count + 2);
}

/* The result is on top. */
static void run_rule(job *self, gpu_rule *rule, const gpu_buffer *result) {
  if (result->bytes == 0) return;
  if (gpu_lua_is_holding(self->state) && hold(self, rule, lua_gettop(self->L))) return;
  choose(self, result, false);
  variant *found = rule->variants;
  while (found && (found->context != self->context || found->numbers != self->number_bits ||
                   memcmp(&found->schedule, &self->schedule, sizeof self->schedule) != 0))
    found = found->next;
  if (!found) found = add_variant(self, rule);
  size_t groups = list_arguments(self, result, self->schedule.lanes);
  gpu_dispatch_launch(self->L, found->kernel, groups, &self->arguments);
}

GPU_FLAT bool gpu_rule_try(lua_State *L, gpu_state *state, gpu_rule *rule, gpu_context *context) {
  job self;
  self.L = L, self.state = state, self.context = context, self.first = 1, self.last = rule->count;
  if (!begin(&self, rule, NULL)) return false;
  self.layout.type = rule->result;
  run_rule(&self, rule, gpu_lua_push_buffer(L, state, context, &self.layout, false));
  return true;
}

/* Whether one item could read what another writes. A function can read an upvalue anywhere. */
static bool has_hazard(const job *self, const gpu_plan *plan, const gpu_buffer *target) {
  for (int n = 0; n < self->count; n++) {
    const gpu_buffer *input = self->inputs[n];
    if (!gpu_buffers_overlap(input, target)) continue;
    gpu_walk walk;
    gpu_walk_begin(&walk, &target->layout);
    gpu_walk_add(&walk, target);
    gpu_walk_add(&walk, input);
    if (input->block != target->block || input->offset != target->offset ||
        gpu_type_sizes[input->layout.type] != gpu_type_sizes[target->layout.type] ||
        memcmp(walk.strides[0], walk.strides[1], (size_t)walk.rank * sizeof(ptrdiff_t)) != 0)
      return true;
  }
  for (int i = 0; plan && i < plan->read_count; i++)
    if (plan->reads[i].buffer && gpu_buffers_overlap(plan->reads[i].buffer, target)) return true;
  return false;
}

/* Starts a job on the values from 3 on, for the target at `index`, if that is one. */
static const gpu_buffer *begin_primitive(job *self, lua_State *L, const gpu_rule *rule, int index,
                                         int last) {
  const gpu_buffer *target = lua_touserdata(L, index), *any = target;
  self->L = L, self->state = gpu_lua_state(L), self->first = 3, self->last = last;
  for (int place = last; place >= self->first && !any; place--) any = buffer_at(L, place);
  gpu_lua_check_live(L, any); /* NOLINT(clang-analyzer-core.NullDereference): one is a buffer */
  if (target) gpu_lua_check_writable(L, target);
  self->context = any->block->context;
  /* The family has checked all else, so only a finalizer can have spoilt them. */
  if (!begin(self, rule, target)) luaL_error(L, "attempt to use a freed buffer");
  return target;
}

/* Copies the temporary on top to the target at `index`, and pops it. */
static void deliver(const job *self, int index) {
  gpu_lua_copy(self->L, self->state, index, lua_gettop(self->L));
  gpu_buffer_discard(lua_touserdata(self->L, -1));
  lua_pop(self->L, 1);
}

static int apply(lua_State *L) {
  gpu_rule *rule = lua_touserdata(L, 1);
  job self;
  const gpu_buffer *target = begin_primitive(&self, L, rule, 2, lua_gettop(L));
  self.layout.type = rule->result;
  if (!target) {
    run_rule(&self, rule, gpu_lua_push_buffer(L, self.state, self.context, &self.layout, false));
    return 1;
  }
  bool staged = has_hazard(&self, NULL, target);
  lua_pushvalue(L, 2);
  run_rule(&self, rule,
           staged ? gpu_lua_push_buffer(L, self.state, self.context, &self.layout, false) : target);
  if (staged) deliver(&self, 2);
  lua_settop(L, 2);
  return 1;
}

static int make_rule(lua_State *L) {
  gpu_rule *rule = lua_newuserdatauv(L, sizeof *rule, 0);
  lua_getfield(L, 1, "result");
  lua_getfield(L, 1, "types");
  *rule = (gpu_rule){.result = gpu_lua_check_type(L, -2), .count = (int)lua_rawlen(L, -1)};
  for (int n = 0; n < rule->count; n++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, n + 1);
    rule->types[n] = gpu_lua_check_type(L, -1);
  }
  lua_getfield(L, 1, "fuses");
  lua_getfield(L, 1, "width");
  rule->fuses = lua_toboolean(L, -2);
  rule->doubles = lua_isstring(L, -1) && gpu_type_named(lua_tostring(L, -1)) == GPU_F64;
  lua_pushvalue(L, 1);
  rule->description = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  gpu_dispatch_keep(L, gpu_lua_state(L));
  return 1;
}

/* A script's function takes any count of numbers, so its key lists which values are those. */
typedef struct {
  gpu_schedule schedule;
  char derivatives[MOST_DERIVATIVES];
  unsigned char places[GPU_MAX_INPUTS * sizeof(int) + sizeof(int)];
  const job *job;
} function_key;

static void describe_function(lua_State *L, const void *key) {
  const job *self = ((const function_key *)key)->job;
  describe(L, self);
  lua_pushlstring(L, self->derivatives, sizeof self->derivatives);
  lua_setfield(L, -2, "derivatives");
}

static gpu_plan *find_plan(job *self, const gpu_buffer *target, bool filters) {
  choose(self, target, true);
  self->schedule.filters = filters;
  function_key key = {.schedule = self->schedule, .job = self};
  int places[GPU_MAX_INPUTS + 1] = {self->last};
  for (int index = self->first, n = 1; index <= self->last; index++)
    if (buffer_at(self->L, index)) places[n++] = index;
  memcpy(key.places, places, sizeof places);
  memcpy(key.derivatives, self->derivatives, sizeof key.derivatives);
  gpu_applied_find(self->L, self->state, self->context, &key,
                   offsetof(function_key, places) + (size_t)(self->count + 1) * sizeof(int),
                   describe_function);
  return gpu_lua_plan_applied(self->L, self->state, self->last, false);
}

/* False if the function now gives another type: allocating can run a finalizer that changes it. */
static bool run_function(job *self, const gpu_buffer *result) {
  for (int attempt = 0; result->bytes > 0;) {
    gpu_plan *plan = gpu_lua_plan_applied(self->L, self->state, self->last, true);
    if (plan->result != result->layout.type) return false;
    size_t groups = list_arguments(self, result, plan->lanes);
    if (plan->object->at_home) plan->object->at_home->redraws = self->derivatives[0] != 0;
    if (gpu_applied_launch(self->L, self->state, plan, groups, &self->arguments, &attempt)) break;
  }
  return true;
}

static int map_derivatives(lua_State *L, const char *derivatives) {
  job self;
  memcpy(self.derivatives, derivatives, sizeof self.derivatives);
  int last = lua_gettop(L), kept = last + 1;
  lua_pushvalue(L, 1);
  const gpu_buffer *target = begin_primitive(&self, L, NULL, kept, last);
  bool filters = lua_isboolean(L, kept);
  if (!target) self.layout.type = gpu_type_named(lua_tostring(L, kept));
  const gpu_plan *plan = find_plan(&self, target, filters);
  if (!target) {
    do {
      lua_settop(L, kept);
      self.layout.type = gpu_lua_plan_applied(L, self.state, last, false)->result;
    } while (!run_function(&self,
                           gpu_lua_push_buffer(L, self.state, self.context, &self.layout, false)));
  } else if (has_hazard(&self, plan, target)) {
    const gpu_buffer *stage = gpu_lua_push_buffer(L, self.state, self.context, &self.layout, false);
    find_plan(&self, stage, false);
    run_function(&self, stage);
    deliver(&self, kept);
  } else {
    run_function(&self, target);
  }
  return 1;
}

static int map(lua_State *L) {
  return map_derivatives(L, (char[MOST_DERIVATIVES]){0});
}

static int derive(lua_State *L) {
  char derivatives[MOST_DERIVATIVES] = {0};
  if (lua_rawlen(L, 1) > MOST_DERIVATIVES)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "map has %d derivatives at most", MOST_DERIVATIVES);
  for (int n = 0; lua_rawgeti(L, 1, n + 1) != LUA_TNIL; n++, lua_pop(L, 1))
    derivatives[n] = (char)lua_tointeger(L, -1);
  lua_pop(L, 1);
  lua_remove(L, 1);
  return map_derivatives(L, derivatives);
}

const luaL_Reg gpu_elementwise_primitives[] = {
    {"rule", make_rule}, {"apply", apply}, {"map", map}, {"derive", derive}, {NULL, NULL}};
