#include "lua/dispatch/product.h"

#include "core/queue/product.h"
#include "lua/buffer/buffer.h"

enum { RESULT = 1, LEFT, RIGHT, WORDS }; /* the arguments */

static size_t word(lua_State *L, int index) {
  lua_rawgeti(L, WORDS, index);
  size_t value = (size_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

/* Where its first element is, which for a view need not be where its span starts. */
static gpu_memory start_of(const gpu_buffer *buffer, gpu_block *block) {
  return gpu_range_memory((gpu_range){block, buffer->offset, 0});
}

static gpu_matrices read_matrices(lua_State *L, const gpu_buffer *buffer, int first) {
  return (gpu_matrices){start_of(buffer, gpu_block_to_read(buffer->block)), word(L, first) != 0,
                        word(L, first + 1), word(L, first + 2)};
}

/* As gpu_lua_settle, for the first of the buffers that needs it. */
static bool settle(lua_State *L, const gpu_state *state) {
  for (int index = RIGHT; index >= RESULT; index--) {
    gpu_block *block = gpu_lua_check_buffer(L, state, index)->block;
    if (gpu_lua_settle(L, gpu_block_to_read(block), index == RESULT)) return true;
  }
  return false;
}

int gpu_lua_offer_product(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  gpu_context *context = gpu_lua_check_buffer(L, state, RESULT)->block->context;
  if (gpu_session_recording(&state->session) && !context->backend->graph_create) {
    lua_pushliteral(L, "a recording holds only kernels");
    return 1;
  }
  while (settle(L, state)) continue;
  gpu_lua_ready(L, context);
  const gpu_buffer *result = gpu_lua_check_buffer(L, state, RESULT);
  const gpu_buffer *a = gpu_lua_check_buffer(L, state, LEFT);
  const gpu_buffer *b = gpu_lua_check_buffer(L, state, RIGHT);
  gpu_product product = {.type = result->layout.type,
                         .count = word(L, 1),
                         .m = word(L, 2),
                         .n = word(L, 3),
                         .k = word(L, 4),
                         .result = start_of(result, result->block),
                         .a = read_matrices(L, a, 5),
                         .b = read_matrices(L, b, 8)};
  gpu_error error;
  bool queued = false;
  if (!gpu_product_offer(&product, result->block, gpu_block_to_read(a->block),
                         gpu_block_to_read(b->block), &queued, &error))
    gpu_lua_raise(L, &error);
  if (queued) return 0;
  lua_pushstring(L, error.text);
  if (gpu_session_recording(&state->session)) return 1; /* it may still serve outside one */
  lua_pushstring(L, error.kind == GPU_NOT_SUPPORTED ? "info" : "warning");
  return 2;
}
