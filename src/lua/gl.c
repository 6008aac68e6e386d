#include "lua/gl.h"

#include "core/device/choice.h"
#include "core/device/context.h"
#include "core/gl/shared.h"
#include "lua/buffer/arguments.h"
#include "lua/buffer/create.h"
#include "lua/buffer/shape.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"

#include <string.h>

typedef struct {
  gpu_shared *shared; /* NULL once it is freed */
  gpu_layout layout;
  gpu_context *source; /* the device of the last write */
  char reason[512];    /* empty if the last copy stayed on the card */
} shared_object;

static gpu_state *check_allowed(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_lua_forbid(L, !gpu_lua_allows_gl(state), "sharing with OpenGL");
  return state;
}

static shared_object *check_shared(lua_State *L, const gpu_state *state) {
  shared_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_SHARED);
  if (!object->shared) luaL_error(L, "attempt to use a shared object that has been freed");
  return object;
}

static void check_unrecorded(lua_State *L, const gpu_state *state) {
  if (gpu_session_recording(&state->session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED,
                 "a recording cannot copy to or from OpenGL; do that after the replay");
}

/* Copies between the object and the dense buffer on top. */
static void copy(lua_State *L, gpu_state *state, bool inward) {
  gpu_error error, detour;
  gpu_range range;
  for (int attempt = 0;; attempt++) {
    range = gpu_lua_range(L, state, lua_gettop(L));
    if (gpu_shared_copy(check_shared(L, state)->shared, range, inward, &detour, &error)) break;
    gpu_lua_recover(L, range.block->context, &error, attempt);
  }
  shared_object *object = check_shared(L, state);
  gpu_context *context = range.block->context;
  object->reason[0] = '\0';
  gpu_append(object->reason, sizeof object->reason, "%s", detour.text);
  if (inward) object->source = context;
  if (!detour.text[0] || range.block->pinned || range.bytes == 0 || context->warned_of_gl) return;
  context->warned_of_gl = true;
  gpu_lua_log(L, state, GPU_LOG_WARNING,
              lua_pushfstring(L, "copies between %s and OpenGL go through pinned memory: %s",
                              context->device->id, detour.text));
  lua_pop(L, 1);
}

/* A texture of one channel also takes a buffer that has no dimension for it. */
static bool fits(const shared_object *object, const gpu_layout *given) {
  gpu_layout own = object->layout;
  if (object->shared->object.target && own.shape[own.rank - 1] == 1 && given->rank == own.rank - 1)
    own.rank--;
  return own.type == given->type && gpu_layout_same_shape(&own, given);
}

static int write_shared(lua_State *L) {
  gpu_state *state = check_allowed(L);
  const shared_object *object = check_shared(L, state);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, 2);
  gpu_lua_check_no_more(L, 3, 0, "write replaces all of the shared object");
  char wanted[GPU_LAYOUT_TEXT_SIZE], got[GPU_LAYOUT_TEXT_SIZE];
  if (!fits(object, &source->layout))
    gpu_lua_bad_argument(L, 2, "%s expected, got %s", gpu_layout_text(&object->layout, wanted),
                         gpu_layout_text(&source->layout, got));
  check_unrecorded(L, state);
  gpu_lua_check_constant(L, state, source->block, "OpenGL");
  lua_settop(L, 2);
  gpu_buffer *dense = NULL;
  if (source->strided) {
    dense = gpu_lua_push_buffer(L, state, source->block->context, &source->layout,
                                source->block->pinned != NULL);
    gpu_lua_copy(L, state, 3, 2);
  }
  copy(L, state, true);
  if (dense) gpu_buffer_discard(dense);
  lua_settop(L, 1);
  return 1;
}

static int read_shared(lua_State *L) {
  gpu_state *state = check_allowed(L);
  const shared_object *object = check_shared(L, state);
  gpu_context *context = lua_isnoneornil(L, 2) ? object->source : gpu_lua_test_device(L, state, 2);
  if (!context && !lua_isnoneornil(L, 2))
    gpu_lua_bad_argument(L, 2, "device expected, got %s", gpu_lua_type_name(L, 2));
  gpu_lua_check_no_more(L, 3, 0, "read gives a new buffer with all of the shared object");
  check_unrecorded(L, state);
  gpu_lua_push_buffer(L, state, context, &object->layout, false);
  copy(L, state, false);
  return 1;
}

static unsigned check_name(lua_State *L, const char *kind) {
  int whole = false;
  lua_Integer name = lua_type(L, 1) == LUA_TNUMBER ? lua_tointegerx(L, 1, &whole) : 0;
  if (!whole || name < 1 || name > UINT32_MAX)
    gpu_lua_bad_argument(
        L, 1, "the name of an OpenGL %s expected, which is a whole number from 1, got %s", kind,
        lua_type(L, 1) == LUA_TNUMBER ? luaL_tolstring(L, 1, NULL) : gpu_lua_type_name(L, 1));
  return (unsigned)name;
}

static shared_object *push_object(lua_State *L, const gpu_state *state) {
  shared_object *object = gpu_lua_new(L, state, GPU_SLOT_SHARED, sizeof *object, 0);
  gpu_append(object->reason, sizeof object->reason, "nothing has been copied yet");
  return object;
}

static int share_texture(lua_State *L) {
  gpu_state *state = check_allowed(L);
  unsigned name = lua_isnoneornil(L, 1) ? 0 : check_name(L, "texture");
  gpu_lua_check_no_more(L, 2, 0, "the texture gives its own type and shape");
  shared_object *object = push_object(L, state);
  gpu_error error;
  object->shared = gpu_shared_texture(&state->session, name, &error);
  if (!object->shared) gpu_lua_raise(L, &error);
  const gpu_image_format *format = &object->shared->object.format;
  object->layout = (gpu_layout){format->type, format->dimensions + 1, {0}};
  for (int d = 0; d < format->dimensions; d++)
    object->layout.shape[d] = format->size[format->dimensions - 1 - d];
  object->layout.shape[format->dimensions] = (size_t)format->channels;
  return 1;
}

static int share_buffer(lua_State *L) {
  gpu_state *state = check_allowed(L);
  unsigned name = check_name(L, "buffer");
  gpu_layout layout = {.type = gpu_lua_check_type(L, 2)};
  size_t bytes = gpu_lua_check_shape(L, state, 3, &layout);
  shared_object *object = push_object(L, state);
  gpu_error error;
  object->layout = layout;
  object->shared = gpu_shared_buffer(&state->session, name, bytes, &error);
  if (!object->shared) gpu_lua_raise(L, &error);
  return 1;
}

static int find_device(lua_State *L) {
  gpu_state *state = check_allowed(L);
  gpu_error error;
  gpu_context *preferred = state->default_context;
  if (!preferred && state->selector[0])
    preferred = gpu_choice_select(&state->session, state->selector, &error);
  gpu_context *context = gpu_canvas_device(&state->session, preferred, &error);
  if (context) {
    gpu_lua_push_device(L, state, context);
    return 1;
  }
  if (error.kind == GPU_OUT_OF_MEMORY) gpu_lua_raise(L, &error);
  luaL_pushfail(L);
  lua_pushstring(L, error.text);
  return 2;
}

static int free_shared(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  shared_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_SHARED);
  if (object->shared && !state->closed) gpu_shared_drop(object->shared);
  object->shared = NULL;
  return 0;
}

static int get(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const shared_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_SHARED);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(key, "shape") == 0)
    gpu_lua_push_shape(L, state, &object->layout);
  else if (strcmp(key, "type") == 0)
    lua_pushstring(L, gpu_type_names[object->layout.type]);
  else if (strcmp(key, "direct") == 0)
    lua_pushboolean(L, !object->reason[0]);
  else if (strcmp(key, "reason") == 0)
    lua_pushstring(L, object->reason[0] ? object->reason : NULL);
  else
    lua_getfield(L, lua_upvalueindex(2), key);
  return 1;
}

static int print(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const shared_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_SHARED);
  char text[GPU_LAYOUT_TEXT_SIZE];
  gpu_layout_text(&object->layout, text);
  if (!object->shared || state->closed)
    lua_pushfstring(L, "OpenGL object %s (freed)", text);
  else
    lua_pushfstring(L, "OpenGL %s %I %s", object->shared->object.target ? "texture" : "buffer",
                    (lua_Integer)object->shared->object.name, text);
  return 1;
}

void gpu_lua_define_shared(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__index", get},
                                         {"__gc", free_shared},
                                         {"__close", free_shared},
                                         {"__tostring", print},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"write", write_shared}, {"read", read_shared}, {"free", free_shared}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_SHARED, "shared object", metamethods, methods);
}

void gpu_lua_set_gl(lua_State *L, gpu_state *state) {
  static const luaL_Reg functions[] = {
      {"device", find_device}, {"texture", share_texture}, {"buffer", share_buffer}, {NULL, NULL}};
  lua_newtable(L);
  gpu_lua_set_functions(L, state, functions);
  lua_setfield(L, -2, "gl");
}
