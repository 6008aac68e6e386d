#include "lua/device.h"

#include "core/device/choice.h"
#include "core/device/registry.h"
#include "lua/held.h"
#include "lua/planner/planner.h"
#include "os/machine.h"

#include <string.h>

gpu_context *gpu_lua_test_device(lua_State *L, const gpu_state *state, int index) {
  if (!lua_istable(L, index)) return NULL;
  index = lua_absindex(L, index);
  gpu_lua_push_slot(L, state, GPU_SLOT_DEVICES);
  lua_pushvalue(L, index);
  lua_rawget(L, -2);
  gpu_context *context = lua_touserdata(L, -1);
  lua_pop(L, 2);
  return context;
}

static gpu_context *check_device(lua_State *L, const gpu_state *state) {
  gpu_context *context = gpu_lua_test_device(L, state, 1);
  if (!context) gpu_lua_bad_argument(L, 1, "device expected, got %s", gpu_lua_type_name(L, 1));
  return context;
}

static void push_fields(lua_State *L, const gpu_device *device) {
  lua_newtable(L);
  gpu_lua_set_text(L, "id", device->id);
  gpu_lua_set_text(L, "name", device->name);
  gpu_lua_set_text(L, "vendor", device->vendor);
  gpu_lua_set_text(L, "type", gpu_device_type_names[device->type]);
  gpu_lua_set_text(L, "backend", device->backend->name);
  gpu_lua_set_text(L, "driver", device->driver);
  gpu_lua_set_text(L, "architecture", device->architecture);
  gpu_lua_set_text(L, "uuid", device->uuid);
  gpu_lua_set_text(L, "pci", device->pci);
  gpu_lua_set_boolean(L, "integrated", device->integrated);
  gpu_lua_set_integer(L, "memory", device->memory);
  gpu_lua_set_integer(L, "max_allocation", device->max_allocation);
  gpu_lua_set_integer(L, "shared_memory", device->shared_memory);
  gpu_lua_set_integer(L, "compute_units", device->compute_units);
  gpu_lua_set_integer(L, "max_group_size", device->max_group_size);
  gpu_lua_set_integer(L, "subgroup_size", device->subgroup_size);
  gpu_lua_set_boolean(L, "f64", device->f64);
  gpu_lua_set_boolean(L, "atomics64", device->atomics64);
}

void gpu_lua_push_device(lua_State *L, gpu_state *state, gpu_context *context) {
  gpu_lua_push_slot(L, state, GPU_SLOT_DEVICES);
  if (lua_rawgetp(L, -1, context) == LUA_TNIL) {
    lua_pop(L, 1);
    push_fields(L, context->device);
    gpu_lua_push_slot(L, state, GPU_SLOT_DEVICE);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_pushlightuserdata(L, context);
    lua_rawset(L, -4);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, context);
  }
  lua_remove(L, -2);
}

static GPU_RARE void warn_of_cpu(lua_State *L, gpu_state *state, const gpu_device *chosen) {
  if (chosen->type != GPU_TYPE_CPU || state->selector[0] || state->warned_of_cpu) return;
  bool has_gpu = gpu_os_has_gpu();
  for (gpu_context *context = state->session.contexts; context; context = context->next)
    has_gpu |= context->device->type == GPU_TYPE_GPU;
  state->warned_of_cpu = has_gpu;
  if (has_gpu)
    gpu_lua_log(
        L, state, GPU_LOG_WARNING,
        "the default device is a CPU although this machine has a GPU; gpu.doctor() says why");
}

static gpu_context *find_default(lua_State *L, gpu_state *state, gpu_error *error) {
  if (state->default_context) return state->default_context;
  gpu_context *context = gpu_choice_select(&state->session, state->selector, error);
  state->default_context = context;
  if (context) warn_of_cpu(L, state, context->device);
  return context;
}

gpu_context *gpu_lua_context(lua_State *L, gpu_state *state, gpu_context *context) {
  gpu_error error;
  if (!context) context = find_default(L, state, &error);
  if (!context) gpu_lua_raise(L, &error);
  gpu_lua_ready(L, context);
  return context;
}

const char *gpu_lua_to_selector(lua_State *L, gpu_state *state, int index) {
  const gpu_context *context = gpu_lua_test_device(L, state, index);
  if (context) return context->device->id;
  if (lua_type(L, index) == LUA_TSTRING) {
    const char *text = lua_tostring(L, index);
    return text[0] && strlen(text) == lua_rawlen(L, index) ? text : NULL;
  }
  int whole = false;
  lua_Integer position = lua_tointegerx(L, index, &whole);
  return whole && position >= 0 ? lua_pushfstring(L, "%I", position) : NULL;
}

static int find_device(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_error error;
  gpu_context *context;
  if (lua_isnoneornil(L, 1)) {
    context = find_default(L, state, &error);
  } else {
    const char *selector = gpu_lua_to_selector(L, state, 1);
    luaL_argcheck(L, selector, 1,
                  "an id, a backend, a type, part of a name or a position expected");
    context = gpu_choice_select(&state->session, selector, &error);
  }
  if (context) {
    gpu_lua_push_device(L, state, context);
    return 1;
  }
  if (error.kind != GPU_NO_DEVICE) gpu_lua_raise(L, &error);
  luaL_pushfail(L);
  lua_pushfstring(L, "gpu: no device: %s", error.text);
  return 2;
}

static int list_devices(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  bool all = gpu_lua_check_options(L, 1, (const char *const[]){"all", NULL}) &&
             lua_getfield(L, 1, "all") != LUA_TNIL && lua_toboolean(L, -1);
  gpu_choice choice;
  gpu_error error;
  if (!gpu_choice_list(&state->session, all, &choice, &error)) gpu_lua_raise(L, &error);
  lua_createtable(L, choice.count, 0);
  for (int i = 0; i < choice.count; i++) {
    gpu_lua_push_device(L, state, choice.contexts[i]);
    lua_rawseti(L, -2, i + 1);
  }
  gpu_planner_make_printable(L, state, "devices");
  return 1;
}

static void describe_backend(lua_State *L, gpu_state *state, int index) {
  gpu_error error;
  const gpu_loaded *loaded = gpu_registry_load(&state->session, index, &error);
  if (!loaded) gpu_lua_raise(L, &error);
  const gpu_listing *listing = &loaded->listing;
  const char *reason = listing->count > 0 ? listing->skipped : loaded->failure.text;
  if (listing->count > 0) {
    gpu_context *context = gpu_session_context(&state->session, listing->devices[0], &error);
    const gpu_compiler *compiler = context ? gpu_context_compiler(context, &error) : NULL;
    if (compiler)
      gpu_lua_set_text(L, "compiler", compiler->name);
    else
      reason = error.text;
  }
  gpu_lua_set_boolean(L, "available", listing->count > 0);
  if (listing->library[0]) gpu_lua_set_text(L, "library", listing->library);
  if (listing->version[0]) gpu_lua_set_text(L, "version", listing->version);
  if (reason[0]) gpu_lua_set_text(L, "reason", reason);
}

static int list_backends(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  lua_newtable(L);
  for (int index = 0; index < GPU_BACKEND_COUNT; index++) {
    lua_newtable(L);
    gpu_lua_set_boolean(L, "available", false);
    if (state->session.backends & 1u << index)
      describe_backend(L, state, index);
    else
      gpu_lua_set_text(L, "reason", "left out by the 'backends' setting");
    gpu_planner_make_printable(L, state, "fields");
    lua_setfield(L, -2, gpu_backends[index]->name);
  }
  gpu_planner_make_printable(L, state, "backends");
  return 1;
}

typedef struct {
  gpu_properties sink;
  lua_State *L;
} collector;

/* Pushes the vendor's name in our style: MAX_BLOCK_DIM_X and MaxBlockDimX are max_block_dim_x. */
static lua_State *push_key(gpu_properties *sink, const char *name) {
  char key[128] = "";
  bool camel = strpbrk(name, "abcdefghijklmnopqrstuvwxyz") != NULL;
  for (const char *at = name; *at; at++) {
    bool capital = *at >= 'A' && *at <= 'Z';
    bool starts_word = camel && capital && at > name && (at[-1] >= 'a' || at[1] >= 'a');
    gpu_append(key, sizeof key, "%s%c", starts_word ? "_" : "", capital ? *at - 'A' + 'a' : *at);
  }
  lua_State *L = ((collector *)sink)->L;
  lua_pushstring(L, key);
  return L;
}

static void collect_text(gpu_properties *sink, const char *name, const char *value) {
  lua_State *L = push_key(sink, name);
  lua_pushstring(L, value);
  lua_rawset(L, -3);
}

static void collect_integer(gpu_properties *sink, const char *name, int64_t value) {
  lua_State *L = push_key(sink, name);
  lua_pushinteger(L, value);
  lua_rawset(L, -3);
}

static void collect_boolean(gpu_properties *sink, const char *name, bool value) {
  lua_State *L = push_key(sink, name);
  lua_pushboolean(L, value);
  lua_rawset(L, -3);
}

static void collect_list(gpu_properties *sink, const char *name, const size_t *values, int count) {
  lua_State *L = push_key(sink, name);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, (lua_Integer)values[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_rawset(L, -3);
}

static int properties(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_device *device = check_device(L, state)->device;
  gpu_error error;
  if (!gpu_registry_check_fork(&error)) gpu_lua_raise(L, &error);
  collector all = {{collect_text, collect_integer, collect_boolean, collect_list}, L};
  lua_newtable(L);
  device->backend->properties(device, &all.sink);
  push_fields(L, device); /* these keep their meaning where the vendor has the same name */
  for (lua_pushnil(L); lua_next(L, -2);) lua_setfield(L, -4, lua_tostring(L, -2));
  lua_pop(L, 1);
  gpu_planner_make_printable(L, state, "fields");
  return 1;
}

static int usage(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_context *context = gpu_lua_context(L, state, check_device(L, state));
  uint64_t used = context->pool.used, cached = context->pool.cached, peak = context->pool.peak;
  uint64_t available = gpu_pool_available(context);
  lua_createtable(L, 0, 4);
  gpu_lua_set_integer(L, "used", used);
  gpu_lua_set_integer(L, "cached", cached);
  gpu_lua_set_integer(L, "peak", peak);
  gpu_lua_set_integer(L, "free", available);
  gpu_planner_make_printable(L, state, "usage");
  return 1;
}

static int trim(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_error error;
  gpu_context *context = gpu_lua_context(L, state, check_device(L, state));
  if (!gpu_context_finish(context, &error) || !gpu_pool_trim(context, &error))
    gpu_lua_raise(L, &error);
  for (int i = 0; i < context->stream_count; i++) gpu_staging_release(&context->streams[i]);
  return 0;
}

static int sync_context(lua_State *L, gpu_state *state, gpu_context *context) {
  gpu_lua_settle_all(L, state);
  gpu_error error;
  if (!gpu_context_finish(gpu_lua_context(L, state, context), &error)) gpu_lua_raise(L, &error);
  return 0;
}

static int sync_device(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  return sync_context(L, state, check_device(L, state));
}

static int sync_default(lua_State *L) {
  return sync_context(L, gpu_lua_state(L), NULL);
}

static int print_device(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  push_fields(L, check_device(L, state)->device);
  gpu_planner_call(L, state, "gpu.show", "device", 1);
  return 1;
}

static gpu_maker running_maker(lua_State *L) {
  return *(gpu_maker *)lua_touserdata(L, lua_upvalueindex(2));
}

static int make_on_device(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  return running_maker(L)(L, state, check_device(L, state), 2);
}

static int make_on_default(lua_State *L) {
  return running_maker(L)(L, gpu_lua_state(L), NULL, 1);
}

static void set_maker(lua_State *L, gpu_state *state, const char *name, gpu_maker maker,
                      lua_CFunction entry) {
  lua_pushlightuserdata(L, state);
  *(gpu_maker *)lua_newuserdatauv(L, sizeof maker, 0) = maker;
  lua_pushcclosure(L, entry, 2);
  lua_setfield(L, -2, name);
}

void gpu_lua_set_maker(lua_State *L, gpu_state *state, const char *name, gpu_maker maker) {
  set_maker(L, state, name, maker, make_on_default);
}

void gpu_lua_add_device_method(lua_State *L, gpu_state *state, const char *name, gpu_maker maker) {
  gpu_lua_push_slot(L, state, GPU_SLOT_DEVICE);
  lua_getfield(L, -1, "__index");
  set_maker(L, state, name, maker, make_on_device);
  lua_pop(L, 2);
}

void gpu_lua_define_devices(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__tostring", print_device}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"properties", properties},
                                     {"usage", usage},
                                     {"trim", trim},
                                     {"sync", sync_device},
                                     {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_DEVICE, "device", metamethods, methods);
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_DEVICES);
}

const luaL_Reg gpu_device_functions[] = {{"devices", list_devices},
                                         {"device", find_device},
                                         {"backends", list_backends},
                                         {"sync", sync_default},
                                         {NULL, NULL}};
