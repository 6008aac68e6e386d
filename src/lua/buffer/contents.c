#include "lua/buffer/contents.h"

#include "lua/buffer/arguments.h"
#include "lua/buffer/create.h"
#include "lua/buffer/element.h"
#include "lua/buffer/foreign.h"
#include "lua/buffer/table.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"
#include "lua/planner/family.h"

#include <limits.h>
#include <string.h>

/* A flat list fills any shape of its count, and any shape fills a flat buffer. */
static void check_fit(lua_State *L, int from, const gpu_buffer *target, const gpu_layout *source) {
  size_t bytes = 0;
  gpu_layout_bytes(source, &bytes);
  bool flat = source->rank == 1 || target->layout.rank == 1;
  if (source->type == target->layout.type && bytes == target->bytes &&
      (flat || bytes == 0 || gpu_layout_same_shape(source, &target->layout)))
    return;
  char wanted[GPU_LAYOUT_TEXT_SIZE], got[GPU_LAYOUT_TEXT_SIZE];
  gpu_lua_bad_argument(L, from, "%s expected, got %s%s", gpu_layout_text(&target->layout, wanted),
                       gpu_layout_text(source, got),
                       source->type == target->layout.type ? "" : "; convert it first");
}

static void check_bytes(lua_State *L, int index, const gpu_buffer *buffer, size_t size) {
  if (size != buffer->bytes)
    gpu_lua_bad_argument(L, index, "%zu bytes expected, got %zu", buffer->bytes, size);
}

void gpu_lua_write(lua_State *L, gpu_state *state, int to, int from) {
  void *memory;
  size_t size;
  const gpu_buffer *target = gpu_lua_check_buffer(L, state, to);
  if (lua_istable(L, from)) {
    gpu_layout layout = {.type = target->layout.type};
    gpu_lua_measure_table(L, from, &layout);
    check_fit(L, from, target, &layout);
    gpu_lua_read_table(L, state, from, &layout, to, true);
  } else if (lua_type(L, from) == LUA_TSTRING) {
    check_bytes(L, from, target, lua_rawlen(L, from));
    gpu_lua_upload(L, state, to, lua_tostring(L, from));
  } else if (gpu_lua_test(L, state, from, GPU_SLOT_BUFFER)) {
    check_fit(L, from, target, &gpu_lua_check_buffer(L, state, from)->layout);
    gpu_lua_copy(L, state, to, from);
  } else if (gpu_lua_test_foreign(L, state, from, &memory, &size)) {
    check_bytes(L, from, target, size);
    gpu_lua_upload(L, state, to, memory);
  } else {
    const char *advice = lua_type(L, from) == LUA_TNUMBER ? "; fill sets every element" : "";
    gpu_lua_bad_argument(L, from, "table, buffer or string expected, got %s%s",
                         gpu_lua_type_name(L, from), advice);
  }
}

static int overwrite(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "write");
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "write sets every element");
  gpu_lua_write(L, state, 1, 2);
  lua_settop(L, 1);
  return 1;
}

static int fill(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "fill");
  gpu_type type = gpu_lua_check_buffer(L, state, 1)->layout.type;
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "fill sets every element");
  gpu_element pattern;
  if (!gpu_lua_to_element(L, 2, type, &pattern))
    return luaL_argerror(L, 2, gpu_lua_push_misfit(L, 2, type, ""));
  gpu_lua_fill(L, state, 1, &pattern, gpu_type_sizes[type]);
  lua_settop(L, 1);
  return 1;
}

/* The first argument, whose elements are about to leave the device. */
static const gpu_buffer *check_leaving(lua_State *L, const gpu_state *state, const char *method) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  gpu_lua_check_constant(L, state, buffer->block, method);
  return buffer;
}

static int totable(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_layout *layout = &check_leaving(L, state, "totable")->layout;
  size_t count = 1;
  for (int d = 0; d < layout->rank && layout->shape[d] > 0; d++) count *= layout->shape[d];
  if (count > INT_MAX)
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "%zu values are too many for tables; take a sub or tobytes",
                 count);
  gpu_lua_push_table(L, state, 1);
  return 1;
}

static int fill_foreign(lua_State *L, gpu_state *state, void *memory, size_t size) {
  const gpu_buffer *buffer = check_leaving(L, state, "tobytes");
  check_bytes(L, 2, buffer, size);
  if (buffer->strided)
    memcpy(memory, gpu_lua_download(L, state, 1), size);
  else
    gpu_lua_read(L, state, 1, 0, size, memory);
  lua_pushvalue(L, 2);
  return 1;
}

static int tobytes(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  void *memory;
  size_t size;
  if (gpu_lua_test_foreign(L, state, 2, &memory, &size))
    return fill_foreign(L, state, memory, size);
  gpu_lua_check_no_more(L, 2, GPU_STRAY_NUMBER,
                        "the bytes come in the buffer's own type and order");
  size_t bytes = check_leaving(L, state, "tobytes")->bytes;
  const char *data = gpu_lua_download(L, state, 1);
  gpu_lua_make_room(L, state, bytes);
  lua_pushlstring(L, data, bytes);
  return 1;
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

void gpu_lua_push_copy(lua_State *L, gpu_state *state, int from, gpu_type type,
                       gpu_context *context, bool pinned) {
  context = gpu_lua_context(L, state, context);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  gpu_layout layout = source->layout;
  if (gpu_type_is_complex(layout.type) && !gpu_type_is_complex(type) && type != GPU_BOOL)
    luaL_error(L, "%s cannot hold the elements of %s; convert their real(), imag() or abs()",
               gpu_type_names[type], gpu_type_names[layout.type]);
  bool same = type == layout.type || source->bytes == 0;
  bool doubles = gpu_type_part(type) == GPU_F64 || gpu_type_part(layout.type) == GPU_F64;
  bool by_kernel = !same && source->block->context == context && !pinned &&
                   (context->device->f64 || !doubles) && gpu_buffer_takes_kernels(source);
  layout.type = type;
  gpu_lua_push_buffer(L, state, context, &layout, pinned);
  int to = lua_gettop(L);
  if (same) {
    gpu_lua_copy(L, state, to, from);
  } else if (by_kernel) {
    lua_pushvalue(L, to);
    lua_pushvalue(L, from);
    gpu_family_call(L, state, "gpu.array.conversion", "convert", 2, 0);
  } else {
    convert_on_host(L, state, to, from);
  }
}

static int copy_in_place(lua_State *L, bool converts) {
  gpu_state *state = gpu_lua_state(L);
  if (gpu_lua_has_tape(state)) return gpu_lua_tell_tape(L, state, "copy");
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, 1);
  gpu_type type = converts ? gpu_lua_check_type(L, 2) : source->layout.type;
  gpu_lua_push_copy(L, state, 1, type, source->block->context, source->block->pinned != NULL);
  return 1;
}

static int duplicate(lua_State *L) {
  gpu_lua_check_no_more(L, 2, GPU_STRAY_NUMBER,
                        "convert gives another type, and device:buffer another device");
  return copy_in_place(L, false);
}

static int convert(lua_State *L) {
  gpu_lua_check_no_more(L, 3, GPU_STRAYS, "device:buffer copies to another device");
  return copy_in_place(L, true);
}

const luaL_Reg gpu_contents_methods[] = {
    {"write", overwrite}, {"fill", fill},       {"totable", totable}, {"tobytes", tobytes},
    {"clone", duplicate}, {"convert", convert}, {NULL, NULL}};
