#include "core/gl/canvas.h"

#include "backend/gl/pairing.h"
#include "core/device/choice.h"
#include "core/device/registry.h"
#include "core/ready.h"

#include <stdlib.h>

static size_t next_mark_size(void) {
  static gpu_os_mutex mutex;
  static size_t made;
  gpu_os_lock(&mutex);
  size_t size = 4099 + 2 * (made++ % 4096);
  gpu_os_unlock(&mutex);
  return size;
}

bool gpu_canvas_enter(const gpu_canvas *canvas, gpu_gl_visit *visit, gpu_error *error) {
  gpu_gl_handles current;
  gpu_gl_object mark;
  if (!gpu_registry_check_fork(error) || !gpu_gl_current(&current, error)) return false;
  if (current.system == canvas->gl.handles.system &&
      current.context == canvas->gl.handles.context) {
    gpu_gl_begin(visit, &canvas->gl);
    bool same = gpu_gl_find_buffer(visit, canvas->mark.name, &mark, error) &&
                mark.bytes == canvas->mark.bytes;
    gpu_gl_restore(visit, 0);
    if (same) return true;
    gpu_gl_end(visit);
  }
  return gpu_fail(error, GPU_NOT_ALLOWED,
                  "another OpenGL context is current than the one that this object is from");
}

gpu_canvas *gpu_canvas_current(gpu_session *session, gpu_gl_visit *visit, gpu_error *error) {
  gpu_gl_handles handles;
  gpu_os_watch_forks();
  if (!gpu_registry_check_fork(error) || !gpu_gl_current(&handles, error)) return NULL;
  for (gpu_canvas *canvas = session->canvases; canvas; canvas = canvas->next)
    if (gpu_canvas_enter(canvas, visit, error)) return canvas;
  gpu_canvas *canvas = gpu_allocate(sizeof *canvas, error);
  if (canvas && gpu_gl_open(&canvas->gl, &handles, error)) {
    gpu_gl_begin(visit, &canvas->gl);
    gpu_gl_identify(&canvas->gl, visit);
    canvas->mark.bytes = next_mark_size();
    canvas->mark.name = gpu_gl_make_buffer(visit, canvas->mark.bytes, error);
    canvas->next = session->canvases;
    if (canvas->mark.name) return session->canvases = canvas;
    gpu_gl_end(visit);
  }
  free(canvas);
  return NULL;
}

/* The context itself if it shares, or the copy of it that does. */
static gpu_context *sharer(gpu_canvas *canvas, gpu_gl_visit *visit, gpu_context *context,
                           gpu_error *error) {
  const gpu_gl *gl = &canvas->gl;
  if (context->backend->gl_adopt && !context->device->adopted) {
    if (canvas->origin != context->device) {
      gpu_os_host_save();
      gpu_device *copy = context->backend->gl_adopt(context->device, &gl->handles, error);
      gpu_os_host_restore();
      gpu_context *opened =
          copy ? gpu_session_own(context->session, copy, "gl", NULL, error) : NULL;
      if (!opened) return NULL;
      canvas->origin = context->device;
      canvas->opened = opened;
    }
    context = canvas->opened;
  }
  return gpu_context_usable(context, error) &&
                 gpu_gl_try_sharing(visit, context->device, canvas->mark.name, error)
             ? context
             : NULL;
}

static gpu_context *find_device(gpu_canvas *canvas, gpu_gl_visit *visit, gpu_session *session,
                                gpu_context *preferred, gpu_error *error) {
  const gpu_gl *gl = &canvas->gl;
  gpu_choice choice;
  gpu_context *drawing = NULL;
  if (!gpu_gl_has_card(gl, error) || !gpu_choice_list(session, true, &choice, error)) return NULL;
  for (int i = preferred ? -1 : 0; i < choice.count; i++) {
    gpu_context *context = i < 0 ? preferred : choice.contexts[i];
    if ((i >= 0 && context == preferred) || !gpu_gl_may_pair(gl, context->device, error)) continue;
    gpu_context *sharing = sharer(canvas, visit, context, error);
    if (sharing || error->kind == GPU_OUT_OF_MEMORY) return sharing;
    if (!drawing && gpu_gl_same_vendor(gl, context->device)) drawing = context;
  }
  gpu_error_set(error, GPU_NO_DEVICE,
                "the card that draws (%s) is not among the devices; gpu.doctor() says more",
                gl->renderer);
  return drawing;
}

gpu_context *gpu_canvas_device(gpu_session *session, gpu_context *preferred, gpu_error *error) {
  gpu_gl_visit visit;
  gpu_canvas *canvas = gpu_canvas_current(session, &visit, error);
  if (!canvas) return NULL;
  gpu_context *found = find_device(canvas, &visit, session, preferred, error);
  gpu_gl_end(&visit);
  return found;
}
