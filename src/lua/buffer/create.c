#include "lua/buffer/create.h"
#include "core/block/block.h"

/* Lua sees only a buffer's small handle, so it would not collect in time by itself. In
 * generational mode a basic step frees the young; otherwise it takes a full collection. */
static GPU_RARE void relieve(lua_State *L, gpu_context *context, gpu_pool *pool, size_t bytes) {
  if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
  uint64_t heap = (uint64_t)lua_gc(L, LUA_GCCOUNT) << 10;
  if (!gpu_pool_under_pressure(pool, bytes, heap)) return;
  gpu_pool_set_slack(context, pool, bytes, heap);
  if (!gpu_pool_under_pressure(pool, bytes, heap)) return;
  uint64_t before = pool->used, grown = before - pool->survived;
  lua_gc(L, LUA_GCSTEP, (size_t)0);
  if (pool->used + grown / 2 <= before || !gpu_pool_under_pressure(pool, bytes, heap)) return;
  lua_gc(L, LUA_GCCOLLECT);
  gpu_lua_prune(L, (gpu_state *)context->session);
  pool->survived = pool->used;
  gpu_pool_set_slack(context, pool, bytes, (uint64_t)lua_gc(L, LUA_GCCOUNT) << 10);
}

void gpu_lua_relieve(lua_State *L, gpu_context *context, gpu_pool *pool, size_t bytes) {
  if (gpu_pool_under_pressure(pool, bytes, 0)) relieve(L, context, pool, bytes);
}

gpu_buffer *gpu_lua_push_buffer(lua_State *L, gpu_state *state, gpu_context *context,
                                const gpu_layout *layout, bool pinned) {
  context = gpu_lua_context(L, state, context);
  gpu_buffer *buffer = gpu_lua_new(L, state, GPU_SLOT_BUFFER, sizeof *buffer, 0);
  buffer->layout = *layout;
  if (!gpu_layout_bytes(layout, &buffer->bytes))
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "the size in bytes overflows");
  gpu_pool *pool = pinned ? &context->pinned_pool : &context->pool;
  gpu_lua_relieve(L, context, pool, buffer->bytes);
  bool holding = gpu_lua_is_holding(state);
  bool unborn = holding && !pinned && buffer->bytes <= context->device->max_allocation;
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    buffer->block = unborn ? gpu_pool_wrap(context, NULL, buffer->bytes, &error)
                           : gpu_pool_take(context, pool, buffer->bytes, &error);
    if (buffer->block) break;
    gpu_lua_recover(L, context, &error, attempt);
  }
  buffer->generation = buffer->block->generation;
  const gpu_recording *recording = gpu_session_recording(&state->session);
  if (recording) buffer->block->recording = recording->number;
  if (holding) {
    buffer->block->marks = unborn ? GPU_MADE | GPU_UNBORN : GPU_MADE;
    gpu_lua_note_made(L, state);
  }
  return buffer;
}

void gpu_buffer_discard(gpu_buffer *buffer) {
  if (gpu_session_recording(buffer->block->context->session))
    gpu_block_drop(buffer->block);
  else
    gpu_block_free(buffer->block);
  buffer->block = NULL;
}
