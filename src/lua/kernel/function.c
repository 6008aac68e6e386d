#include "lua/kernel/function.h"

#include "lua/event.h"
#include "lua/kernel/globals.h"
#include "lua/kernel/prototype.h"
#include "lua/kernel/queue.h"
#include "lua/kernel/variants.h"

#include <string.h>

static void check_group(const gpu_function_call *self) {
  const gpu_launch *given = &self->given;
  const char *name = self->kernel->name;
  if (self->rank > 3)
    gpu_lua_bad_argument_to(self->L, 1, name,
                            "shared memory and barriers need 3 dimensions at most");
  if (!given->group[0])
    gpu_lua_bad_argument_to(self->L, 1, name,
                            "a kernel with shared memory or barriers needs a group, as in {n, "
                            "group = {64}}");
  for (int d = 0; d < given->dimensions; d++)
    if (given->size[d] % given->group[d] != 0)
      gpu_lua_bad_argument_to(self->L, 1, name,
                              lua_pushfstring(self->L, "the group's %I must divide the size's %I",
                                              (lua_Integer)given->group[d],
                                              (lua_Integer)given->size[d]));
}

static void begin(gpu_function_call *self, lua_State *L) {
  self->L = L;
  self->state = gpu_lua_state(L);
  self->kernel = gpu_lua_check(L, self->state, GPU_CALL_KERNEL, GPU_SLOT_FUNCTION);
  self->top = lua_gettop(L);
  const char *name = self->kernel->name;
  if (self->top < GPU_CALL_SIZE)
    gpu_lua_bad_argument_to(L, 1, name, "a size expected, got no value");
  lua_Integer items = lua_isinteger(L, GPU_CALL_SIZE) ? lua_tointeger(L, GPU_CALL_SIZE) : 0;
  if (items > 0 && items <= (lua_Integer)GPU_NARROW) {
    self->given = (gpu_launch){.dimensions = 1, .size = {(size_t)items, 1, 1}};
    self->has_items = true;
  } else {
    self->has_items = gpu_lua_read_size(L, self->state, name, &self->given, self->lengths);
  }
  self->rank = self->given.dimensions;
  if (self->rank > 3) self->given.dimensions = 1;
  if (self->given.shared)
    gpu_lua_bad_argument_to(L, 1, name, "'shared' is for CUDA C++; use gpu.group.shared");
  const size_t *size = self->given.size;
  uint64_t most = self->state->limits.work_items;
  if (most && self->has_items && size[0] * size[1] * size[2] > most)
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "the host allows %llu work-items in a launch, not %zu",
                 (unsigned long long)most, size[0] * size[1] * size[2]);
  self->wide = size[0] > GPU_NARROW || size[1] > GPU_NARROW || size[2] > GPU_NARROW;
  if (self->kernel->asks) gpu_lua_fetch_globals(L);
}

static GPU_FLAT int launch(lua_State *L) {
  gpu_function_call self;
  begin(&self, L);
  for (int attempt = 0;;) {
    gpu_plan *plan = gpu_lua_choose_variant(&self);
    if (!self.has_items) {
      gpu_lua_ready(L, plan->context);
      return 0;
    }
    if (plan->cooperative) check_group(&self);
    if (!plan->object) {
      gpu_lua_build_variant(&self, plan);
    } else if (gpu_lua_queue_plan(L, self.state, plan, &self.launch, self.given.group[0] != 0,
                                  &attempt)) {
      return 0;
    }
  }
}

static int source(lua_State *L) {
  gpu_function_call self;
  begin(&self, L);
  gpu_lua_push_variant(L, gpu_lua_choose_variant(&self));
  lua_getiuservalue(L, -1, GPU_PLAN_RESULT);
  lua_getfield(L, -1, "source");
  return 1;
}

static int compile_ahead(lua_State *L) {
  gpu_function_call self;
  begin(&self, L);
  gpu_lua_push_variant(L, gpu_lua_choose_variant(&self));
  gpu_lua_start_plan(L, self.state, lua_gettop(L), self.kernel->name);
  gpu_lua_push_job_event(L, self.state);
  return 1;
}

static bool read_flag(lua_State *L, int options, const char *key, bool usual) {
  int type = lua_getfield(L, options, key);
  if (type != LUA_TNIL && type != LUA_TBOOLEAN)
    gpu_lua_bad_argument(L, options, "a boolean expected for '%s'", key);
  return type == LUA_TNIL ? usual : lua_toboolean(L, -1);
}

static void read_options(lua_State *L, int options, gpu_lua_function *kernel) {
  kernel->exact = read_flag(L, options, "exact", false);
  kernel->checked = read_flag(L, options, "checked", true);
  int type = lua_getfield(L, options, "float");
  const char *text = type == LUA_TSTRING ? lua_tostring(L, -1) : "";
  if (type != LUA_TNIL && strcmp(text, "f32") != 0 && strcmp(text, "f64") != 0)
    gpu_lua_bad_argument(L, options, "f32 or f64 expected for 'float'");
  snprintf(kernel->real, sizeof kernel->real, "%s", text);
  type = lua_getfield(L, options, "name");
  if (type == LUA_TNIL) return;
  text = type == LUA_TSTRING ? lua_tostring(L, -1) : "";
  if (!text[0] || strcspn(text, "\r\n") != lua_rawlen(L, -1))
    gpu_lua_bad_argument(L, options, "a kernel's name expected for 'name'");
  snprintf(kernel->name, sizeof kernel->name, "%s", text);
}

/* Where the function is defined, without the folders. */
static void name_after_place(lua_State *L, int function, gpu_lua_function *kernel) {
  lua_Debug place;
  lua_pushvalue(L, function);
  lua_getinfo(L, ">S", &place);
  const char *file = place.source[0] == '@' || place.source[0] == '=' ? place.short_src : "string";
  for (const char *letter = file; *letter; letter++)
    if (*letter == '/' || *letter == '\\') file = letter + 1;
  snprintf(kernel->name, sizeof kernel->name, "%s:%d", file, place.linedefined);
}

static void push_kernel(lua_State *L, const gpu_state *state, const gpu_lua_function *made,
                        int kept) {
  *(gpu_lua_function *)gpu_lua_new(L, state, GPU_SLOT_FUNCTION, sizeof *made,
                                   GPU_FUNCTION_GLOBALS) = *made;
  lua_pushvalue(L, kept);
  lua_setiuservalue(L, -2, GPU_FUNCTION_CLOSURE);
  lua_newtable(L);
  lua_setiuservalue(L, -2, GPU_FUNCTION_PLANS);
}

void gpu_lua_push_applied(lua_State *L, gpu_state *state, gpu_context *context, const char *kind) {
  gpu_lua_function made = {.origin.home = context, .checked = true, .applied = true};
  if (lua_iscfunction(L, GPU_CALL_FUNCTION))
    snprintf(made.name, sizeof made.name, "%s", kind);
  else
    name_after_place(L, GPU_CALL_FUNCTION, &made);
  push_kernel(L, state, &made, lua_gettop(L));
  lua_replace(L, -2);
}

int gpu_make_function(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  static const char *const keys[] = {"name", "float", "exact", "checked", NULL};
  luaL_argcheck(L, !lua_iscfunction(L, first), first, "a Lua function expected, got a C function");
  gpu_lua_function made = {.origin.follows_buffers = context == NULL, .checked = true};
  name_after_place(L, first, &made);
  if (gpu_lua_check_options(L, first + 1, keys)) read_options(L, first + 1, &made);
  gpu_lua_forbid(L, !made.checked && state->limits.no_unchecked_kernels, "unchecked kernels");
  made.origin.home = gpu_lua_context(L, state, context);
  push_kernel(L, state, &made, first);
  return 1;
}

static int get(lua_State *L) {
  const gpu_lua_function *kernel = gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_FUNCTION);
  lua_settop(L, 2);
  if (lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), "name") == 0)
    lua_pushstring(L, kernel->name);
  else
    lua_rawget(L, lua_upvalueindex(2));
  return 1;
}

static int print(lua_State *L) {
  const gpu_lua_function *kernel = gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_FUNCTION);
  lua_pushfstring(L, "kernel %s (a Lua function)", kernel->name);
  return 1;
}

void gpu_lua_define_functions(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {
      {"__call", launch}, {"__index", get}, {"__tostring", print}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"source", source}, {"compile", compile_ahead}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_FUNCTION, "kernel", metamethods, methods);
  lua_newtable(L);
  gpu_lua_make_weak(L, "v");
  gpu_lua_set_slot(L, state, GPU_SLOT_GENERATED);
  gpu_lua_forget_prototypes(L, state);
  state->session.seed = (uint64_t)(gpu_os_now() * 1e9) ^ (uint64_t)(uintptr_t)state << 16;
}
