#include "lua/buffer/create.h"

/* Lua sees only a buffer's small handle, so it would not collect in time by itself. In
 * generational mode a basic step frees the young; otherwise it takes a full collection. */
static GPU_RARE void relieve(lua_State *L, gpu_context *context, gpu_pool *pool, size_t bytes) {
  if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
  uint64_t heap = (uint64_t)lua_gc(L, LUA_GCCOUNT) << 10;
  if (!gpu_pool_under_pressure(pool, bytes, heap)) return;
  gpu_pool_set_slack(context, pool, heap);
  if (!gpu_pool_under_pressure(pool, bytes, heap)) return;
  uint64_t before = pool->used, grown = before - pool->survived;
  lua_gc(L, LUA_GCSTEP, 0);
  if (pool->used + grown / 2 <= before || !gpu_pool_under_pressure(pool, bytes, heap)) return;
  lua_gc(L, LUA_GCCOLLECT);
  pool->survived = pool->used;
  gpu_pool_set_slack(context, pool, (uint64_t)lua_gc(L, LUA_GCCOUNT) << 10);
}

gpu_buffer *gpu_lua_push_temporary(lua_State *L, gpu_state *state, gpu_context *context,
                                   const gpu_layout *layout, bool pinned) {
  context = gpu_lua_context(L, state, context);
  gpu_buffer *buffer = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *buffer, 0);
  buffer->layout = *layout;
  if (!gpu_layout_bytes(layout, &buffer->bytes))
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "the size in bytes overflows");
  gpu_pool *pool = pinned ? &context->pinned_pool : &context->pool;
  if (gpu_pool_under_pressure(pool, buffer->bytes, 0)) relieve(L, context, pool, buffer->bytes);
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    buffer->block = gpu_pool_take(context, pool, buffer->bytes, &error);
    if (buffer->block) break;
    gpu_lua_recover(L, context, &error, attempt);
  }
  buffer->generation = buffer->block->generation;
  return buffer;
}

gpu_buffer *gpu_lua_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                                const gpu_layout *layout, bool pinned) {
  if (gpu_session_recording(&state->session))
    gpu_lua_fail(
        L, GPU_NOT_ALLOWED,
        "a recording cannot make a buffer; make it before, and fill it with a kernel or assign");
  return gpu_lua_push_temporary(L, state, context, layout, pinned);
}

void gpu_buffer_discard(gpu_buffer *buffer) {
  if (gpu_session_recording(buffer->block->context->session))
    gpu_block_drop(buffer->block);
  else
    gpu_block_free(buffer->block);
  buffer->block = NULL;
}
