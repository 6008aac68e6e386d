#include "lua/texture/methods.h"

#include "core/block/block.h"
#include "core/device/context.h"
#include "core/memory/texture.h"
#include "core/queue/transfer.h"
#include "lua/buffer/arguments.h"
#include "lua/buffer/create.h"
#include "lua/buffer/shape.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"
#include "lua/texture/object.h"

#include <string.h>

/* The bytes of the largest texel. A driver may need a copy to start at a multiple of that. */
#define ALIGNMENT 16
#define LONGEST_SIDE ((size_t)1 << 22) /* a float still tells the halves of these texels apart */

static gpu_texture *check_texture(lua_State *L, const gpu_state *state, int index) {
  gpu_texture *texture = gpu_lua_check(L, state, index, GPU_SLOT_TEXTURE);
  if (!gpu_buffer_is_live(&texture->texels)) luaL_error(L, "attempt to use a freed texture");
  return texture;
}

static int stored_channels(const gpu_texture *texture) {
  const gpu_image *image = texture->texels.block->image;
  return image ? image->format.channels : texture->format.channels;
}

/* Copies between the texture and a dense buffer on its device that has all its stored channels. */
static void copy_whole(lua_State *L, gpu_state *state, int index, int buffer, bool inward) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_lua_settle(L, check_texture(L, state, index)->texels.block, inward);
    gpu_range dense = gpu_lua_range(L, state, buffer);
    gpu_range whole = {check_texture(L, state, index)->texels.block, 0, dense.bytes};
    if (gpu_copy(inward ? whole : dense, inward ? dense : whole, &error)) return;
    gpu_lua_recover(L, dense.block->context, &error, attempt);
  }
}

/* Pushes a buffer like the texture's memory, and above it a view of the channels that are in use.
 */
static int push_stage(lua_State *L, gpu_state *state, const gpu_texture *texture) {
  const gpu_layout *layout = &texture->texels.layout;
  gpu_layout stored = *layout;
  stored.rank = texture->format.dimensions + 1;
  stored.shape[stored.rank - 1] = (size_t)stored_channels(texture);
  ptrdiff_t strides[GPU_MAX_RANK];
  gpu_buffer_strides(gpu_lua_push_buffer(L, state, texture->texels.block->context, &stored, false),
                     strides);
  gpu_lua_push_view(L, state, lua_gettop(L), layout, 0, strides);
  return lua_gettop(L) - 1;
}

static void drop_stage(lua_State *L) {
  gpu_buffer *view = lua_touserdata(L, -1);
  gpu_block_drop(view->block);
  view->block = NULL;
  gpu_buffer_discard(lua_touserdata(L, -2));
  lua_pop(L, 2);
}

/* Channels that the buffer lacks read as 0, but the fourth reads as 1. */
static void fill_spare_channels(lua_State *L, gpu_state *state, int stage, gpu_type type) {
  char texel[ALIGNMENT] = {0};
  size_t size = gpu_type_sizes[type];
  gpu_write_integer(type, texel + 3 * size,
                    type == GPU_U8    ? UINT8_MAX
                    : type == GPU_U16 ? UINT16_MAX
                                      : 1);
  gpu_error error;
  if (!gpu_fill(gpu_lua_range(L, state, stage), texel, 4 * size, &error)) gpu_lua_raise(L, &error);
}

static void copy_in(lua_State *L, gpu_state *state, int index, int from) {
  const gpu_texture *texture = check_texture(L, state, index);
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, from);
  gpu_lua_check_constant(L, state, source->block, "a texture");
  bool padded = stored_channels(texture) != texture->format.channels;
  if (!padded && !source->strided && !source->block->pinned && source->offset % ALIGNMENT == 0 &&
      source->block->context == texture->texels.block->context) {
    copy_whole(L, state, index, from, true);
    return;
  }
  int stage = push_stage(L, state, texture);
  if (padded) fill_spare_channels(L, state, stage, texture->format.type);
  gpu_lua_copy(L, state, stage + 1, from);
  copy_whole(L, state, index, stage, true);
  drop_stage(L);
}

static int write_texels(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_layout *own = &check_texture(L, state, 1)->texels.layout;
  const gpu_layout *given = &gpu_lua_check_buffer(L, state, 2)->layout;
  gpu_lua_check_no_more(L, 3, 0, "write replaces the whole texture");
  char wanted[GPU_LAYOUT_TEXT_SIZE], got[GPU_LAYOUT_TEXT_SIZE];
  if (own->type != given->type || !gpu_layout_same_shape(own, given))
    gpu_lua_bad_argument(L, 2, "%s expected, got %s", gpu_layout_text(own, wanted),
                         gpu_layout_text(given, got));
  lua_settop(L, 2);
  copy_in(L, state, 1, 2);
  lua_settop(L, 1);
  return 1;
}

static int read_texels(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_texture *texture = check_texture(L, state, 1);
  gpu_lua_check_no_more(L, 2, 0, "read gives a new buffer with the whole texture");
  lua_settop(L, 1);
  gpu_lua_push_buffer(L, state, texture->texels.block->context, &texture->texels.layout, false);
  if (stored_channels(check_texture(L, state, 1)) == texture->format.channels) {
    copy_whole(L, state, 1, 2, false);
    return 1;
  }
  int stage = push_stage(L, state, texture);
  copy_whole(L, state, 1, stage, false);
  gpu_lua_copy(L, state, 2, stage + 1);
  drop_stage(L);
  return 1;
}

static gpu_image_format check_format(lua_State *L, const gpu_layout *layout, int index) {
  gpu_type type = layout->type;
  char text[GPU_LAYOUT_TEXT_SIZE];
  gpu_layout_text(layout, text);
  if (!gpu_type_blends(type) && type != GPU_I8 && type != GPU_I16 && type != GPU_I32 &&
      type != GPU_U32)
    gpu_lua_bad_argument(
        L, index,
        "a texture holds u8, u16, f16, f32, i8, i16, i32 or u32, got %s; convert it first", text);
  size_t channels = layout->rank == 2 ? 1 : layout->shape[layout->rank - 1];
  if (layout->rank < 2 || layout->rank > 4 || channels < 1 || channels > 4)
    gpu_lua_bad_argument(
        L, index,
        "[height][width], [height][width][channels] or [depth][height][width][channels] "
        "expected, with 1 to 4 channels, got %s",
        text);
  gpu_image_format format = {type, layout->rank == 4 ? 3 : 2, (int)channels, {1, 1, 1}};
  for (int d = 0; d < format.dimensions; d++) {
    format.size[d] = layout->shape[format.dimensions - 1 - d];
    if (format.size[d] < 1 || format.size[d] > LONGEST_SIDE)
      gpu_lua_bad_argument(L, index, "each side of a texture has 1 to %zu elements, got %s",
                           LONGEST_SIDE, text);
  }
  return format;
}

static gpu_sampler check_sampler(lua_State *L, gpu_type type, int index) {
  gpu_sampler sampler = {GPU_EDGE_ZERO, gpu_type_blends(type), false};
  if (!gpu_lua_check_options(L, index, (const char *const[]){"filter", "edge", NULL}))
    return sampler;
  const char *problem = gpu_lua_read_sampler(L, index, false, &sampler);
  if (problem) gpu_lua_bad_argument(L, index, "%s", problem);
  if (sampler.linear && !gpu_type_blends(type))
    gpu_lua_bad_argument(
        L, index, "a texture of %s samples as integers, which cannot be blended; convert it to f32",
        gpu_type_names[type]);
  return sampler;
}

static int form_of(const gpu_texture *texture) {
  int storage = texture->texels.block->image ? 1 : 0;
  int kind = (int)texture->format.type * 4 + texture->format.channels - 1;
  return ((kind * 8 + texture->texels.layout.rank) * 2 + storage) * 64 +
         (int)gpu_sampler_bits(texture->sampler);
}

int gpu_make_texture(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  const gpu_buffer *source = gpu_lua_check_buffer(L, state, first);
  if (!context) context = source->block->context;
  gpu_texture made = {.texels.layout = source->layout,
                      .format = check_format(L, &source->layout, first)};
  made.sampler = check_sampler(L, made.format.type, first + 1);
  gpu_lua_check_no_more(L, first + 2, 0, "the options go in one table");
  lua_settop(L, first);
  gpu_texture *texture = gpu_lua_new(L, state, GPU_SLOT_TEXTURE, sizeof made, 0);
  gpu_lua_ready(L, context);
  gpu_lua_relieve(L, context, &context->pool, source->bytes);
  gpu_error error;
  gpu_block *block;
  for (int attempt = 0; !(block = gpu_texture_take(context, &made.format, &error)); attempt++)
    gpu_lua_recover(L, context, &error, attempt);
  const gpu_recording *recording = gpu_session_recording(&state->session);
  if (recording) block->recording = recording->number;
  made.texels.block = block;
  made.texels.generation = block->generation;
  made.texels.bytes = block->image ? 0 : source->bytes;
  made.form = form_of(&made);
  *texture = made;
  copy_in(L, state, first + 1, first);
  return 1;
}

static int let_go(lua_State *L, void (*give_back)(gpu_block *)) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_buffer *texels = &((gpu_texture *)gpu_lua_check(L, state, 1, GPU_SLOT_TEXTURE))->texels;
  if (!state->closed && gpu_buffer_is_live(texels)) give_back(texels->block);
  texels->block = NULL;
  return 0;
}

static int collect(lua_State *L) {
  return let_go(L, gpu_block_drop);
}

/* A recording that is being made keeps the textures that it has used. */
static int free_now(lua_State *L) {
  return let_go(L, gpu_session_recording(&gpu_lua_any_state(L)->session) ? gpu_block_drop
                                                                         : gpu_block_free);
}

static int sample(lua_State *L) {
  return luaL_error(L, "a texture is sampled inside a kernel, or in the function of a map; "
                       "t:read() gives its elements");
}

static int get(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (lua_getfield(L, lua_upvalueindex(2), key) != LUA_TNIL) return 1;
  const gpu_texture *texture = check_texture(L, state, 1);
  if (strcmp(key, "shape") == 0)
    gpu_lua_push_shape(L, state, &texture->texels.layout);
  else if (strcmp(key, "type") == 0)
    lua_pushstring(L, gpu_type_names[texture->format.type]);
  else if (strcmp(key, "filter") == 0)
    lua_pushstring(L, texture->sampler.linear ? "linear" : "nearest");
  else if (strcmp(key, "edge") == 0)
    lua_pushstring(L, gpu_edge_names[texture->sampler.edge]);
  else if (strcmp(key, "device") == 0)
    gpu_lua_push_device(L, state, texture->texels.block->context);
  return 1;
}

static int print(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const gpu_texture *texture = gpu_lua_check(L, state, 1, GPU_SLOT_TEXTURE);
  char text[GPU_LAYOUT_TEXT_SIZE];
  gpu_layout_text(&texture->texels.layout, text);
  if (state->closed || !gpu_buffer_is_live(&texture->texels))
    lua_pushfstring(L, "texture %s (freed)", text);
  else
    lua_pushfstring(
        L, "texture %s on %s (%s, %s)", text, texture->texels.block->context->device->id,
        texture->sampler.linear ? "linear" : "nearest", gpu_edge_names[texture->sampler.edge]);
  return 1;
}

void gpu_lua_define_textures(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__index", get},
                                         {"__gc", collect},
                                         {"__close", free_now},
                                         {"__tostring", print},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {{"write", write_texels},
                                     {"read", read_texels},
                                     {"sample", sample},
                                     {"free", free_now},
                                     {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_TEXTURE, "texture", metamethods, methods);
}
