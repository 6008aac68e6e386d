#include "core/gl/shared.h"

#include "backend/gl/pairing.h"
#include "backend/gl/pixels.h"
#include "core/block/block.h"
#include "core/block/order.h"
#include "core/memory/pool.h"
#include "core/queue/command.h"
#include "core/queue/transfer.h"
#include "core/wait.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_SIZE 48

/* A new texture can get the name of one that was deleted. So a texture that is registered carries a
 * debug label, which its successor lacks. */
static void spell_label(const gpu_shared *shared, char label[LABEL_SIZE]) {
  snprintf(label, LABEL_SIZE, "gpu.gl %p", (const void *)shared);
}

static bool has_label(const gpu_shared *shared, bool ours) {
  const gpu_gl *gl = &shared->canvas->gl;
  char wanted[LABEL_SIZE] = "", label[LABEL_SIZE] = "";
  if (!gl->glIsTexture(shared->object.name)) return false;
  if (ours) spell_label(shared, wanted);
  gl->glGetObjectLabel(GL_TEXTURE, shared->object.name, LABEL_SIZE, NULL, label);
  return strcmp(label, wanted) == 0;
}

static void disconnect(gpu_shared *shared) {
  const gpu_context *partner = shared->partner;
  if (!partner) return;
  partner->backend->gl_unregister(partner->device, &shared->resource);
  if (shared->resource.target && has_label(shared, true))
    shared->canvas->gl.glObjectLabel(GL_TEXTURE, shared->object.name, 0, NULL);
  shared->partner = NULL;
}

/* Frees the records that have no holder, or with `all` every one. */
static void sweep(gpu_canvas *canvas, bool is_current, bool all) {
  for (gpu_shared **link = &canvas->objects, *shared; (shared = *link) != NULL;) {
    if (shared->holders > 0 && !all) {
      link = &shared->next;
      continue;
    }
    if (is_current) disconnect(shared);
    if (is_current) canvas->gl.glDeleteBuffers(1, &shared->stage);
    *link = shared->next;
    free(shared);
  }
}

/* One of our own buffers may have got the name of one that the host has deleted. */
static bool find_buffer(const gpu_canvas *canvas, gpu_gl_visit *visit, unsigned name,
                        gpu_gl_object *buffer, gpu_error *error) {
  bool ours = name == canvas->mark.name;
  for (const gpu_shared *shared = canvas->objects; shared; shared = shared->next)
    ours |= name == shared->stage;
  if (ours)
    return gpu_fail(error, GPU_NOT_ALLOWED, "this OpenGL context has no buffer named %u", name);
  return gpu_gl_find_buffer(visit, name, buffer, error);
}

/* A script may ask for one object in every frame, so its askers share one record. */
static gpu_shared *hold(gpu_canvas *canvas, const gpu_gl_object *object, size_t bytes,
                        gpu_error *error) {
  gpu_shared *shared = canvas->objects;
  while (shared && !(gpu_gl_same_object(&shared->object, object) && shared->bytes == bytes))
    shared = shared->next;
  if (!shared) {
    shared = gpu_allocate(sizeof *shared, error);
    if (!shared) return NULL;
    *shared = (gpu_shared){canvas, *object, bytes, .next = canvas->objects};
    canvas->objects = shared;
  }
  shared->holders++;
  sweep(canvas, true, false);
  return shared;
}

gpu_shared *gpu_shared_texture(gpu_session *session, unsigned name, gpu_error *error) {
  gpu_gl_visit visit;
  gpu_gl_object texture;
  gpu_shared *shared = NULL;
  gpu_canvas *canvas = gpu_canvas_current(session, &visit, error);
  if (!canvas) return NULL;
  if (!name) name = (unsigned)gpu_gl_integer(&canvas->gl, GL_TEXTURE_BINDING_2D);
  if (!name)
    gpu_error_set(error, GPU_NOT_ALLOWED,
                  "no 2D texture is bound in OpenGL; bind one, or give its name");
  else if (gpu_gl_find_texture(&visit, name, 0, &texture, error))
    shared = hold(canvas, &texture, texture.bytes, error);
  gpu_gl_end(&visit);
  return shared;
}

gpu_shared *gpu_shared_buffer(gpu_session *session, unsigned name, size_t bytes, gpu_error *error) {
  gpu_gl_visit visit;
  gpu_gl_object buffer;
  gpu_canvas *canvas = gpu_canvas_current(session, &visit, error);
  if (!canvas) return NULL;
  bool fits = find_buffer(canvas, &visit, name, &buffer, error) &&
              (bytes <= buffer.bytes ||
               gpu_fail(error, GPU_NOT_ALLOWED,
                        "OpenGL's buffer %u has %zu bytes, and that type and shape need %zu", name,
                        buffer.bytes, bytes));
  gpu_shared *shared = fits ? hold(canvas, &buffer, bytes, error) : NULL;
  gpu_gl_end(&visit);
  return shared;
}

/* Finds the object as it is now, which must have the size and the format that it had. */
static bool find_again(const gpu_shared *shared, gpu_gl_visit *visit, gpu_gl_object *now,
                       gpu_error *error) {
  const gpu_gl_object *old = &shared->object;
  const char *kind = old->target ? "texture" : "buffer";
  bool found = old->target ? gpu_gl_find_texture(visit, old->name, old->target, now, error)
                           : find_buffer(shared->canvas, visit, old->name, now, error);
  if (found && gpu_gl_same_object(old, now)) return true;
  if (!found && error->kind != GPU_NOT_ALLOWED && error->kind != GPU_NOT_SUPPORTED) return false;
  if (!found && !(old->target && visit->gl->glIsTexture(old->name)))
    return gpu_fail(error, GPU_NOT_ALLOWED, "OpenGL's %s %u has been deleted", kind, old->name);
  return gpu_fail(error, GPU_NOT_ALLOWED, "OpenGL's %s %u has been resized%s; call gpu.gl.%s again",
                  kind, old->name, old->target ? ", or given another format" : "", kind);
}

static bool make_stage(gpu_shared *shared, gpu_gl_visit *visit, gpu_error *error) {
  if (!shared->stage) shared->stage = gpu_gl_make_buffer(visit, (shared->bytes + 3) / 4 * 4, error);
  return shared->stage != 0;
}

static bool may_register_itself(const gpu_shared *shared, const gpu_gl_object *now,
                                const gpu_context *context) {
  const gpu_image_format *format = &now->format;
  return context->backend->has.gl_textures && now->target == GL_TEXTURE_2D && now->immutable &&
         !now->srgb && format->channels != 3 && (now->integers || gpu_type_blends(format->type)) &&
         has_label(shared, false);
}

/* Has the device register the texture or the stage. If it will not, this is `not supported`. */
static bool join(gpu_shared *shared, gpu_gl_visit *visit, const gpu_gl_object *now,
                 gpu_context *context, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  if (shared->partner == context && (!shared->resource.target || has_label(shared, true)))
    return true;
  if (shared->refuser == context) *error = shared->refusal;
  if (shared->refuser == context || !gpu_gl_may_pair(gl, context->device, error)) return false;
  disconnect(shared);
  for (int itself = may_register_itself(shared, now, context); itself >= 0; itself--) {
    if (!itself && !make_stage(shared, visit, error)) return false;
    shared->resource = itself ? (gpu_gl_resource){NULL, now->name, now->target, now->format}
                              : (gpu_gl_resource){.name = shared->stage};
    char label[LABEL_SIZE];
    spell_label(shared, label);
    if (itself) gl->glObjectLabel(GL_TEXTURE, now->name, -1, label);
    bool registered = gpu_gl_register(visit, context->device, &shared->resource, error);
    if (itself && !registered) gl->glObjectLabel(GL_TEXTURE, now->name, 0, NULL);
    if (registered) shared->partner = context;
    if (registered || error->kind != GPU_NOT_SUPPORTED)
      return registered || gpu_context_failed(context, error);
  }
  shared->refuser = context;
  shared->refusal = *error;
  return false;
}

static bool copy_on_card(gpu_shared *shared, gpu_gl_visit *visit, const gpu_gl_object *now,
                         gpu_range range, bool inward, gpu_error *error) {
  gpu_context *context = range.block->context;
  gpu_stream *stream = gpu_block_route(range.block);
  bool staged = !shared->resource.target, waits = !context->backend->has.gl_order;
  if (staged && !inward && !gpu_gl_move(visit, now, shared->stage, range.bytes, false, error))
    return false;
  if (waits) visit->gl->glFinish();
  return gpu_command_begin(context, &(gpu_use){range.block, !inward}, 1, error) &&
         gpu_command_end(context,
                         context->backend->gl_copy(context->device, stream->handle,
                                                   &shared->resource, gpu_range_memory(range),
                                                   range.bytes, inward, error),
                         "copy", range.bytes, error) &&
         (!waits || gpu_stream_finish(stream, error)) &&
         (!staged || !inward || gpu_gl_move(visit, now, shared->stage, range.bytes, true, error));
}

static bool copy_through_cpu(gpu_shared *shared, gpu_gl_visit *visit, const gpu_gl_object *now,
                             gpu_range range, bool inward, gpu_error *error) {
  gpu_context *context = range.block->context;
  if (gpu_gl_needs_stage(visit->gl, now, inward) && !make_stage(shared, visit, error)) return false;
  gpu_range pinned = range;
  if (!range.block->pinned)
    pinned = (gpu_range){gpu_pool_take(context, &context->pinned_pool, range.bytes, error), 0,
                         range.bytes};
  if (!pinned.block) return false;
  bool own = pinned.block != range.block;
  bool ok = (!own || !inward || gpu_copy(pinned, range, error)) &&
            gpu_block_wait(pinned.block, !inward, error) &&
            gpu_gl_move_memory(visit, now, shared->stage, pinned.block->pinned + pinned.offset,
                               range.bytes, inward, error) &&
            (!own || inward || gpu_copy(range, pinned, error));
  if (own) gpu_block_drop(pinned.block);
  return ok;
}

static bool copy(gpu_shared *shared, gpu_gl_visit *visit, gpu_range range, bool inward,
                 gpu_error *detour, gpu_error *error) {
  gpu_gl_object now;
  if (!find_again(shared, visit, &now, error)) return false;
  sweep(shared->canvas, true, false);
  gpu_error_set(detour, GPU_NOT_SUPPORTED, "%s",
                range.bytes == 0 ? "there was nothing to copy"
                                 : "the buffer is pinned host memory");
  if (range.bytes == 0) return true;
  if (!range.block->pinned && join(shared, visit, &now, range.block->context, detour)) {
    detour->text[0] = '\0';
    return copy_on_card(shared, visit, &now, range, inward, error);
  }
  if (detour->kind == GPU_NOT_SUPPORTED)
    return copy_through_cpu(shared, visit, &now, range, inward, error);
  *error = *detour;
  return false;
}

bool gpu_shared_copy(gpu_shared *shared, gpu_range range, bool inward, gpu_error *detour,
                     gpu_error *error) {
  gpu_gl_visit visit;
  if (!gpu_canvas_enter(shared->canvas, &visit, error)) return false;
  bool copied = copy(shared, &visit, range, inward, detour, error);
  gpu_gl_end(&visit);
  return copied;
}

void gpu_shared_drop(gpu_shared *shared) {
  gpu_canvas *canvas = shared->canvas;
  gpu_gl_visit visit;
  gpu_error ignored;
  if (--shared->holders > 0 || !gpu_canvas_enter(canvas, &visit, &ignored)) return;
  sweep(canvas, true, false);
  gpu_gl_end(&visit);
}

void gpu_canvases_close(gpu_session *session) {
  while (session->canvases) {
    gpu_canvas *canvas = session->canvases;
    gpu_gl_visit visit;
    gpu_error ignored;
    bool is_current = gpu_canvas_enter(canvas, &visit, &ignored);
    sweep(canvas, is_current, true);
    if (is_current) {
      canvas->gl.glDeleteBuffers(1, &canvas->mark.name);
      gpu_gl_end(&visit);
    }
    session->canvases = canvas->next;
    free(canvas);
  }
}
