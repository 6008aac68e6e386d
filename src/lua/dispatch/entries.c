#include "lua/dispatch/entries.h"

#include "lua/buffer/methods.h"
#include "lua/buffer/tape.h"
#include "lua/complex.h"
#include "lua/dispatch/elementwise.h"
#include "lua/dispatch/primitives.h"
#include "lua/dispatch/routines.h"
#include "lua/planner/family.h"

#include <string.h>

#define SHORTCUTS 16
#define MOST_VALUES 7 /* in a signature */

/* An element-wise operation may name, as its second result, the rule that it applied to its own
 * arguments. Later calls with the same types then stay in C. */
typedef struct {
  uint64_t signature;
  const gpu_context *context;
  gpu_rule *rule;
} shortcut;

typedef struct {
  const gpu_entry *entry; /* NULL for a function that a family keeps to itself */
  int first;              /* for a maker, where its own arguments start */
  shortcut *shortcuts;
} door;

enum { DOOR = 2, OPERATION, ROUTINES, MEMORY }; /* upvalues, after the state */

/* A byte for each value: a buffer's type, or what kind of number it is. Operators treat 0, 0.5
 * and 2 apart. It is 0 if a value is anything else, or none is a live buffer. */
static uint64_t sign(lua_State *L, const gpu_state *state, int count, gpu_context **context) {
  enum { BOOLEAN = GPU_TYPE_COUNT, FLOAT, INTEGER, COMPLEX };
  uint64_t signature = 1;
  *context = NULL;
  for (int index = 1; index <= count; index++) {
    const gpu_buffer *buffer = gpu_lua_test(L, state, index, GPU_SLOT_BUFFER);
    unsigned kind = BOOLEAN;
    if (buffer && gpu_buffer_is_live(buffer)) {
      kind = buffer->layout.type;
      *context = buffer->block->context;
    } else if (lua_type(L, index) == LUA_TNUMBER) {
      double value = lua_tonumber(L, index);
      unsigned special = value == 0 ? 1 : value == 2 ? 2 : value == 0.5 ? 3 : 0;
      kind = (lua_isinteger(L, index) ? INTEGER : FLOAT) | special << 6;
    } else if (gpu_lua_test_complex(L, state, index)) {
      kind = COMPLEX;
    } else if (!lua_isboolean(L, index)) {
      return 0;
    }
    signature = signature << 8 | kind;
  }
  return *context && count <= MOST_VALUES ? signature : 0;
}

static shortcut *place_of(const door *self, uint64_t signature) {
  return &self->shortcuts[signature * 0x9E3779B97F4A7C15U >> 60];
}

static void keep_shortcut(lua_State *L, door *self, int count, gpu_rule *rule) {
  gpu_context *context;
  uint64_t signature = sign(L, gpu_lua_any_state(L), count, &context);
  if (signature && !self->shortcuts) {
    void *memory = lua_newuserdatauv(L, SHORTCUTS * sizeof(shortcut), 0);
    lua_replace(L, lua_upvalueindex(MEMORY));
    self->shortcuts = memset(memory, 0, SHORTCUTS * sizeof(shortcut));
  }
  if (signature) *place_of(self, signature) = (shortcut){signature, context, rule};
}

/* What a maker's routine depends on beside its arguments. */
static const gpu_context *default_context(lua_State *L, gpu_state *state, const door *self) {
  return self->first == 1 ? gpu_lua_context(L, state, NULL) : NULL;
}

static int give_results(lua_State *L, int status, lua_KContext kept) {
  if (status != LUA_OK && status != LUA_YIELD) gpu_family_raise(L);
  return lua_gettop(L) - (int)kept;
}

/* Calls the routine on top with all that is below it. */
static int call_routine(lua_State *L, int count) {
  lua_insert(L, 1);
  return give_results(L, lua_pcallk(L, count, LUA_MULTRET, 0, 0, give_results), 0);
}

static int finish(lua_State *L, int status, lua_KContext count) {
  int results = give_results(L, status, count);
  door *self = lua_touserdata(L, lua_upvalueindex(DOOR));
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (results == 1 && lua_isfunction(L, -1)) {
    gpu_state *state = gpu_lua_state(L);
    if (lua_isnil(L, lua_upvalueindex(ROUTINES))) {
      lua_newtable(L);
      lua_replace(L, lua_upvalueindex(ROUTINES));
    }
    gpu_routine_keep(L, state, lua_upvalueindex(ROUTINES), (int)count,
                     default_context(L, state, self));
    return call_routine(L, (int)count);
  }
  if (results != 2) return results;
  /* Of the values that an operation gives, only a rule is a userdata with no metatable. */
  gpu_rule *rule = lua_touserdata(L, -1);
  if (rule ? lua_getmetatable(L, -1) : !lua_isnil(L, -1)) {
    lua_settop(L, (int)count + 2);
    return 2;
  }
  if (rule) keep_shortcut(L, self, (int)count, rule);
  lua_pop(L, 1);
  return 1;
}

static GPU_RARE int run(lua_State *L, gpu_state *state, const door *self, int count) {
  if (self->first == 2 && !gpu_lua_test_device(L, state, 1))
    gpu_lua_bad_argument(L, 1, "device expected, got %s", gpu_lua_type_name(L, 1));
  if (lua_isnil(L, lua_upvalueindex(OPERATION))) {
    gpu_family_push(L, state, self->entry->family);
    gpu_family_push(L, state, "gpu.array.primitives");
    lua_getfield(L, -1, self->entry->group);
    lua_getfield(L, -1, self->entry->name);
    lua_replace(L, lua_upvalueindex(OPERATION));
    lua_settop(L, count);
  }
  luaL_checkstack(L, count + 2, NULL);
  lua_pushvalue(L, lua_upvalueindex(OPERATION));
  if (self->first) lua_pushinteger(L, self->first);
  for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
  /* A host's hook may yield in the family's code. */
  return finish(L, lua_pcallk(L, count + (self->first > 0), LUA_MULTRET, 0, count, finish), count);
}

/* gpu.math.min is another operation than b:min. */
static GPU_RARE int tell_tape(lua_State *L, gpu_state *state, const gpu_entry *entry) {
  char name[64];
  snprintf(name, sizeof name, "%s%s", strcmp(entry->group, "fronted") ? "" : "math.", entry->name);
  return gpu_lua_tell_tape(L, state, name);
}

int gpu_lua_operate(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const door *self = lua_touserdata(L, lua_upvalueindex(DOOR));
  if (gpu_lua_has_tape(state) && self->entry) return tell_tape(L, state, self->entry);
  int count = lua_gettop(L);
  gpu_context *context;
  uint64_t signature = self->shortcuts ? sign(L, state, count, &context) : 0;
  const shortcut *known = signature ? place_of(self, signature) : NULL;
  if (known && known->signature == signature && known->context == context &&
      gpu_rule_try(L, state, known->rule, context))
    return 1;
  if (lua_istable(L, lua_upvalueindex(ROUTINES)) &&
      gpu_routine_find(L, state, lua_upvalueindex(ROUTINES), count,
                       default_context(L, state, self)))
    return call_routine(L, count);
  return run(L, state, self, count);
}

/* Replaces the operation on top, which is nil until it is loaded, with its door. */
static void push_door(lua_State *L, gpu_state *state, const gpu_entry *entry, int first,
                      lua_CFunction front) {
  lua_pushlightuserdata(L, state);
  *(door *)lua_newuserdatauv(L, sizeof(door), 0) = (door){entry, first, NULL};
  lua_rotate(L, -3, -1);
  lua_settop(L, lua_gettop(L) + MEMORY - OPERATION);
  lua_pushcclosure(L, front, MEMORY);
}

static int remember(lua_State *L) {
  push_door(L, gpu_lua_any_state(L), NULL, 0, gpu_lua_operate);
  return 1;
}

static int call_exposed(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  return call_routine(L, lua_gettop(L) - 1);
}

static int expose(lua_State *L) {
  lua_pushcclosure(L, call_exposed, 1);
  return 1;
}

void gpu_lua_push_operation(lua_State *L, gpu_state *state, const gpu_entry *entry,
                            lua_CFunction front) {
  lua_pushnil(L);
  push_door(L, state, entry, 0, front);
}

static int open_primitives(lua_State *L) {
  gpu_primitives_open(L);
  gpu_lua_set_functions(
      L, gpu_lua_any_state(L),
      (const luaL_Reg[]){{"remember", remember}, {"expose", expose}, {NULL, NULL}});
  return 1;
}

/* Adds the entries of a group to the table on top. */
static void add_group(lua_State *L, gpu_state *state, const char *group, int first) {
  for (const gpu_entry *entry = gpu_entries; entry->name; entry++) {
    if (strcmp(entry->group, group) != 0) continue;
    lua_pushnil(L);
    push_door(L, state, entry, first, gpu_lua_operate);
    lua_setfield(L, -2, entry->name);
  }
}

void gpu_lua_define_operations(lua_State *L, gpu_state *state) {
  int top = lua_gettop(L);
  gpu_family_prepare(L, state, open_primitives);
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_KEPT);
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_APPLIED);
  gpu_lua_push_slot(L, state, GPU_SLOT_BUFFER);
  add_group(L, state, "operators", 0);
  gpu_lua_push_buffer_methods(L, state);
  add_group(L, state, "methods", 0);
  gpu_lua_push_slot(L, state, GPU_SLOT_DEVICE);
  lua_getfield(L, -1, "__index");
  add_group(L, state, "makers", 2);
  lua_settop(L, top);
}

void gpu_lua_set_operations(lua_State *L, gpu_state *state) {
  add_group(L, state, "functions", 0);
  add_group(L, state, "makers", 1);
  lua_newtable(L);
  add_group(L, state, "linalg", 0);
  lua_setfield(L, -2, "linalg");
}
