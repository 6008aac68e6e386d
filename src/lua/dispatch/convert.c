/* Copies of a buffer, of another type or on another device. */
#include "lua/dispatch/ops.h"

static bool device_can_convert(gpu_context *context, gpu_type to, gpu_type from) {
  gpu_error ignored;
  return (context->device->f64 || (to != GPU_F64 && from != GPU_F64)) &&
         gpu_context_compiler(context, &ignored);
}

static void convert_on_host(lua_State *L, gpu_state *state, int to, int from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  gpu_type from_type = gpu_lua_check_buffer(L, state, from)->layout.type;
  const void *source = gpu_lua_download(L, state, from);
  void *data = *gpu_lua_scratch(L, state, target->bytes);
  gpu_convert(target->layout.type, data, from_type, source, gpu_buffer_count(target));
  gpu_lua_upload(L, state, to, data);
  lua_pop(L, 2);
}

static void convert_on_device(lua_State *L, gpu_state *state, gpu_context *context, int to,
                              int from) {
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  size_t count = gpu_buffer_count(target);
  gpu_op op;
  gpu_op_begin(&op, L, state, context, "convert", "convert");
  size_t groups = gpu_op_spread(&op, count);
  gpu_op_buffer(&op, target);
  gpu_op_buffer(&op, source);
  gpu_op_word(&op, target->layout.type);
  gpu_op_word(&op, source->layout.type);
  gpu_op_word(&op, count);
  gpu_op_launch(&op, "convert", groups);
}

void gpu_lua_push_copy(lua_State *L, gpu_state *state, int from, gpu_type type,
                       gpu_context *context, bool pinned) {
  context = gpu_lua_context(L, state, context);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  bool together = source->block->context == context && !source->block->pinned && !pinned;
  gpu_layout layout = source->layout;
  layout.type = type;
  gpu_lua_push_buffer(L, state, context, &layout, pinned);
  int to = lua_gettop(L);
  if (type == source->layout.type || source->bytes == 0)
    gpu_lua_copy(L, state, to, from);
  else if (together && device_can_convert(context, type, source->layout.type))
    convert_on_device(L, state, context, to, from);
  else
    convert_on_host(L, state, to, from);
}

static int copy_in_place(lua_State *L, bool converts) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, 1);
  gpu_type type = converts ? gpu_lua_check_type(L, 2) : source->layout.type;
  gpu_lua_push_copy(L, state, 1, type, source->block->context, source->block->pinned != NULL);
  return 1;
}

int gpu_buffer_clone(lua_State *L) {
  gpu_lua_check_no_more(L, 2, GPU_STRAY_NUMBER,
                        "convert gives another type, and device:buffer another device");
  return copy_in_place(L, false);
}

int gpu_buffer_convert(lua_State *L) {
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "device:buffer copies to another device");
  return copy_in_place(L, true);
}
