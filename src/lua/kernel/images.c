#include "lua/kernel/images.h"

#include "core/memory/texture.h"
#include "lua/texture/object.h"

typedef struct {
  lua_State *L;
  const gpu_kernel *kernel;
  const gpu_parameter *parameter;
  int index, position;
} reading;

/* Refuses with the message on top. */
static _Noreturn void refuse(const reading *self) {
  gpu_lua_bad_argument_to(self->L, self->position, self->kernel->name, lua_tostring(self->L, -1));
}

static const gpu_texture *test_texture(const reading *self) {
  return gpu_lua_test(self->L, gpu_lua_any_state(self->L), self->index, GPU_SLOT_TEXTURE);
}

static gpu_sampler check_sampler(const reading *self) {
  lua_State *L = self->L;
  const gpu_texture *texture = test_texture(self);
  if (texture) return texture->sampler;
  gpu_sampler sampler = {GPU_EDGE_ZERO, true, false};
  if (!lua_istable(L, self->index)) {
    lua_pushfstring(
        L, "a texture, or a table with filter, edge and normalized, expected for '%s', got %s",
        self->parameter->name, gpu_lua_type_name(L, self->index));
    refuse(self);
  }
  const char *problem = gpu_lua_read_sampler(L, self->index, true, &sampler);
  if (!problem) return sampler;
  lua_pushfstring(L, "in the sampler for '%s', %s", self->parameter->name, problem);
  refuse(self);
}

static const gpu_texture *check_texture(const reading *self) {
  lua_State *L = self->L;
  const gpu_texture *texture = test_texture(self);
  const gpu_parameter *parameter = self->parameter;
  const gpu_context *context = self->kernel->module->context;
  const char *name = parameter->name;
  if (!texture)
    lua_pushfstring(L, "texture expected for '%s', got %s; gpu.texture makes one of a buffer", name,
                    gpu_lua_type_name(L, self->index));
  else if (!gpu_buffer_is_live(&texture->texels))
    lua_pushfstring(L, "the texture for '%s' has been freed", name);
  else if (texture->texels.block->context != context)
    lua_pushfstring(L, "the texture for '%s' is on %s, and the kernel runs on %s", name,
                    texture->texels.block->context->device->id, context->device->id);
  else if (parameter->kind == GPU_PARAMETER_IMAGE && parameter->lanes != texture->format.dimensions)
    lua_pushfstring(L, "a %dD texture expected for '%s', got a %dD one", parameter->lanes, name,
                    texture->format.dimensions);
  else
    return texture;
  refuse(self);
}

static const gpu_image *check_image(const reading *self, const gpu_texture *texture) {
  const gpu_image *image = texture->texels.block->image;
  const gpu_device *device = self->kernel->module->context->device;
  gpu_error error;
  if (image && self->parameter->writable && image->array && !image->objects.surface)
    gpu_lua_fail(self->L, GPU_NOT_SUPPORTED,
                 "the driver of %s cannot write to the texture for '%s' in a kernel", device->id,
                 self->parameter->name);
  if (image) return image;
  if (gpu_image_fits(device, &texture->format, &error))
    gpu_error_set(&error, GPU_NOT_SUPPORTED, "%s has no image of this type and size", device->id);
  gpu_lua_fail(self->L, GPU_NOT_SUPPORTED,
               "%s, so only a Lua kernel can sample the texture for '%s'", error.text,
               self->parameter->name);
}

void gpu_lua_read_image(lua_State *L, const gpu_kernel *kernel, const gpu_parameter *parameter,
                        int index, int position, gpu_argument_place place) {
  const reading self = {L, kernel, parameter, index, position};
  gpu_error error;
  *place.block = NULL;
  if (parameter->kind == GPU_PARAMETER_SAMPLER) {
    if (!gpu_sampler_argument(kernel->module->context, check_sampler(&self), place.value,
                              place.argument, &error))
      gpu_lua_raise(L, &error);
    return;
  }
  *place.argument = (gpu_argument){GPU_ARGUMENT_VALUE, sizeof *place.value, place.value, {0}};
  if (parameter->kind == GPU_PARAMETER_OBJECT &&
      lua_isinteger(L, index)) { /* the host's own object */
    *place.value = (uint64_t)lua_tointeger(L, index);
    return;
  }
  const gpu_texture *texture = check_texture(&self);
  const gpu_image *image = check_image(&self, texture);
  /* No fused call holds an image, so this only refuses one that a replay has yet to fill. */
  gpu_lua_settle(L, texture->texels.block, parameter->writable);
  *place.block = texture->texels.block;
  *place.value = parameter->writable
                     ? image->objects.surface
                     : image->objects.textures[texture->sampler.linear][texture->sampler.edge];
  if (parameter->kind == GPU_PARAMETER_IMAGE)
    *place.argument = (gpu_argument){.kind = GPU_ARGUMENT_MEMORY, .memory = {image->handle, 0}};
}
