/* luagpu.h, but for DLPack: limits, devices and memory. */
#include "lua/embed/host.h"

#include "backend/list.h"
#include "lua/buffer/tape.h"
#include "lua/module.h"

#include <string.h>

#define USUAL_WORK_ITEMS ((uint64_t)1 << 32)

_Static_assert(LUAGPU_MAX_RANK == GPU_MAX_RANK, "a host can describe every buffer");

gpu_state *gpu_host_state(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  gpu_state *state = gpu_lua_open_module(L);
  lua_pop(L, 1);
  if (state->closed) gpu_lua_fail(L, GPU_NOT_ALLOWED, "the Lua state is closing");
  return state;
}

static size_t check_size(lua_State *L, const void *given, const char *name) {
  size_t size = given ? *(const size_t *)given : 0;
  if (size < sizeof size) luaL_error(L, "a %s expected, with its 'size' set", name);
  return size;
}

/* An older host's struct is shorter. A newer one's may ask for what this release cannot promise. */
static void read_struct(lua_State *L, void *own, size_t own_size, const void *given,
                        const char *name) {
  size_t size = check_size(L, given, name);
  for (size_t i = own_size; i < size; i++)
    if (((const char *)given)[i])
      gpu_lua_fail(L, GPU_NOT_SUPPORTED, "the %s sets a field that gpu " GPU_VERSION " lacks",
                   name);
  memcpy(memset(own, 0, own_size), given, gpu_smaller(size, own_size));
}

void luagpu_setlimits(lua_State *L, const luagpu_Limits *limits) {
  gpu_state *state = gpu_host_state(L);
  luagpu_Limits own = {0};
  if (limits) read_struct(L, &own, sizeof own, limits, "luagpu_Limits");
  if (own.reserved)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED,
                 "the luagpu_Limits sets a field that gpu " GPU_VERSION " lacks");
  if (own.loop_steps > INT64_MAX) own.loop_steps = INT64_MAX;
  if (own.loop_steps && !own.work_items) own.work_items = USUAL_WORK_ITEMS;
  state->limits = own;
  state->limited = state->session.wipes = limits != NULL;
  state->session.total_limit = own.memory;
}

void luagpu_pushdevice(lua_State *L, const luagpu_Native *native) {
  gpu_state *state = gpu_host_state(L);
  luagpu_Native own;
  read_struct(L, &own, sizeof own, native, "luagpu_Native");
  int index = 0;
  while (index < GPU_BACKEND_COUNT &&
         !(own.backend && strcmp(own.backend, gpu_backends[index]->name) == 0))
    index++;
  if (index == GPU_BACKEND_COUNT)
    luaL_error(L, "cuda, hip or opencl expected for 'backend', got %s",
               own.backend ? own.backend : "NULL");
  gpu_error error;
  gpu_context *context = gpu_session_adopt(
      &state->session, index, &(gpu_native){own.context, own.stream, own.ordinal}, &error);
  if (!context) gpu_lua_raise(L, &error);
  gpu_lua_push_device(L, state, context);
  if (!own.make_default) return;
  state->default_context = context;
  snprintf(state->selector, sizeof state->selector, "%s", context->device->id);
}

void gpu_host_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                          const luagpu_Memory *memory, gpu_type type, const ptrdiff_t *strides) {
  if (memory->rank < 0 || memory->rank > GPU_MAX_RANK)
    luaL_error(L, "1 to %d dimensions expected, got %d", GPU_MAX_RANK, memory->rank);
  gpu_buffer made = {.layout = {type, memory->rank ? memory->rank : 1, {0}}};
  memcpy(made.layout.shape, memory->shape, (size_t)made.layout.rank * sizeof(size_t));
  if (!gpu_layout_bytes(&made.layout, &made.bytes) || memory->offset > PTRDIFF_MAX - made.bytes)
    luaL_error(L, "the size in bytes overflows");
  if (made.bytes > 0 && !memory->handle) luaL_error(L, "the memory has no handle");
  gpu_memory place = {memory->handle, memory->offset};
  size_t size = gpu_type_sizes[type];
  if (((context->backend->has.addresses ? (uintptr_t)place.handle : 0) + place.offset) % size != 0)
    luaL_error(L, "the memory does not start at a multiple of %d bytes", (int)size);

  if (strides) gpu_buffer_set_strides(&made, strides);
  /* The block starts at the lowest element, which a negative stride puts before the first. */
  gpu_range span = gpu_buffer_span(&made);
  size_t before = 0 - span.offset;
  if (memory->offset > PTRDIFF_MAX - span.bytes) luaL_error(L, "the size in bytes overflows");
  if (context->backend->has.addresses)
    place = (gpu_memory){NULL, (uintptr_t)place.handle + place.offset};
  if (before > place.offset) luaL_error(L, "the strides reach before the start of the memory");
  place.offset -= before;

  gpu_buffer *buffer = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *buffer, 0);
  gpu_lua_ready(L, context);
  gpu_error error;
  made.block = gpu_share_wrap(context, &place, span.bytes, &error);
  if (!made.block) gpu_lua_raise(L, &error);
  made.block->share.read_only = memory->read_only;
  made.block->share.release = memory->release;
  made.block->share.user = memory->user;
  made.generation = made.block->generation;
  made.offset = place.offset + before;
  *buffer = made;
}

void luagpu_pushbuffer(lua_State *L, int device, const luagpu_Memory *memory) {
  gpu_state *state = gpu_host_state(L);
  gpu_context *context = device ? gpu_lua_test_device(L, state, device) : NULL;
  if (device && !context) luaL_typeerror(L, lua_absindex(L, device), "device");
  luagpu_Memory own;
  read_struct(L, &own, sizeof own, memory, "luagpu_Memory");
  gpu_type type = gpu_type_named(own.type);
  if (type == GPU_TYPE_COUNT)
    luaL_error(L, "an element type expected for 'type', got %s", own.type ? own.type : "NULL");
  if (own.pinned) gpu_lua_fail(L, GPU_NOT_SUPPORTED, "a host's memory must be on the device");
  gpu_host_push_buffer(L, state, gpu_lua_context(L, state, context), &own, type, NULL);
}

/* A luagpu_Memory has no strides. */
static const gpu_buffer *check_dense(lua_State *L, int index) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_host_state(L), index);
  gpu_lua_check_constant(L, gpu_host_state(L), buffer->block, "the host");
  if (buffer->strided)
    gpu_lua_bad_argument(L, index,
                         "a dense buffer expected, got a view with strides; pass its clone()");
  return buffer;
}

void luagpu_checkbuffer(lua_State *L, int index, luagpu_Memory *memory) {
  index = lua_absindex(L, index);
  const gpu_layout *layout = &check_dense(L, index)->layout;
  gpu_range range = gpu_lua_range(L, gpu_host_state(L), index);
  gpu_block *block = range.block;
  luagpu_Memory own = {check_size(L, memory, "luagpu_Memory"),
                       block->pinned ? block->pinned : block->handle,
                       range.offset,
                       gpu_type_names[layout->type],
                       .rank = layout->rank,
                       .read_only = block->share.read_only,
                       .pinned = block->pinned != NULL};
  memcpy(own.shape, layout->shape, (size_t)layout->rank * sizeof(size_t));
  gpu_error error;
  if (!gpu_share_show(block, &error)) gpu_lua_raise(L, &error);
  memcpy(memset(memory, 0, own.size), &own, gpu_smaller(own.size, sizeof own));
}

static void bracket(lua_State *L, int index, void *stream,
                    bool (*step)(gpu_block *, void *, gpu_error *)) {
  index = lua_absindex(L, index);
  gpu_block *block = check_dense(L, index)->block;
  gpu_error error;
  /* A kernel's error is left for the script, or the host could not release the buffer. */
  if (!gpu_context_usable(block->context, &error) || !step(block, stream, &error))
    gpu_lua_raise(L, &error);
}

void luagpu_acquire(lua_State *L, int index, void *stream) {
  /* What a fused call still holds for the buffer is among the script's earlier work. */
  gpu_lua_settle_buffer(L, check_dense(L, lua_absindex(L, index)), true);
  bracket(L, index, stream, gpu_share_acquire);
}

void luagpu_release(lua_State *L, int index, void *stream) {
  bracket(L, index, stream, gpu_share_release);
}
