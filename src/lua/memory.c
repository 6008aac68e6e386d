#include "lua/memory.h"

#include <limits.h>
#include <stdlib.h>

/* Asking the system about less than this would cost more than a small read does. */
#define LEAST_ASKED ((size_t)256 << 10)
#define MARGIN ((size_t)1 << 20) /* for the small allocations that go with a large one */

static void trim(lua_State *L, gpu_context *context) {
  gpu_error error;
  gpu_lua_ready(L, context);
  if (!gpu_pool_trim(context, &error)) gpu_lua_raise(L, &error);
}

static bool caches_cpu_memory(const gpu_context *context) {
  const gpu_device *device = context->device;
  bool on_cpu = device->type == GPU_TYPE_CPU || device->integrated;
  return context->pinned_pool.cached > 0 || (on_cpu && context->pool.cached > 0);
}

GPU_RARE void gpu_lua_reclaim(lua_State *L, const gpu_state *state) {
  lua_gc(L, LUA_GCCOLLECT);
  for (gpu_context *context = state->session.contexts; context; context = context->next)
    if (caches_cpu_memory(context) && !gpu_os_flag_get(&context->device->lost)) trim(L, context);
}

void gpu_lua_make_room(lua_State *L, const gpu_state *state, size_t bytes) {
  if (bytes >= LEAST_ASKED && !gpu_os_has_room(gpu_smaller(bytes, SIZE_MAX - MARGIN) + MARGIN))
    gpu_lua_reclaim(L, state);
}

GPU_RARE void gpu_lua_recover(lua_State *L, gpu_context *context, const gpu_error *error,
                              int attempt) {
  if (error->kind != GPU_OUT_OF_MEMORY || attempt > 0) gpu_lua_raise(L, error);
  gpu_lua_reclaim(L, (const gpu_state *)context->session);
  trim(L, context);
}

void **gpu_lua_scratch(lua_State *L, const gpu_state *state, size_t bytes) {
  void **memory = gpu_lua_new(L, state, GPU_SLOT_SCRATCH, sizeof *memory, 0);
  lua_toclose(L, -1);
  if (!GPU_LUA_CLOSES && bytes >= LEAST_ASKED && lua_gc(L, LUA_GCISRUNNING))
    lua_gc(L, LUA_GCSTEP, gpu_smaller(bytes >> 10, INT_MAX)); /* as if the memory were Lua's */
  gpu_error error;
  for (int attempt = 0; bytes > 0; attempt++) {
    *memory = gpu_allocate(bytes, &error);
    if (*memory) break;
    if (attempt > 0) gpu_lua_raise(L, &error);
    gpu_lua_reclaim(L, state);
  }
  return memory;
}

static int free_scratch(lua_State *L) {
  void **memory = gpu_lua_check(L, gpu_lua_any_state(L), 1, GPU_SLOT_SCRATCH);
  free(*memory);
  *memory = NULL;
  return 0;
}

void gpu_lua_define_scratch(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {
      {"__gc", free_scratch}, {"__close", free_scratch}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_SCRATCH, "scratch", metamethods, NULL);
}
