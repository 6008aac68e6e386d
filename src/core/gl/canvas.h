/* A canvas is a session's record of one OpenGL context. */
#ifndef GPU_CORE_CANVAS_H
#define GPU_CORE_CANVAS_H

#include "backend/gl/objects.h"
#include "core/types.h"

typedef struct gpu_canvas {
  gpu_gl gl;
  /* A buffer of an unusual size. A new context can get the handle of one that was destroyed, but
   * it lacks this. */
  gpu_gl_object mark;
  const gpu_device *origin; /* the device of which `opened` is a copy that was made for it */
  gpu_context *opened;
  struct gpu_shared *objects;
  struct gpu_canvas *next;
} gpu_canvas;

/* Begins a visit if the canvas's context is current, and otherwise fails with `not allowed`. */
bool gpu_canvas_enter(const gpu_canvas *canvas, gpu_gl_visit *visit, gpu_error *error);

/* The canvas of the current context, made the first time, with a visit begun. */
gpu_canvas *gpu_canvas_current(gpu_session *session, gpu_gl_visit *visit, gpu_error *error);

/* The device that draws the current context, and among its routes one that shares if there is any.
 * `preferred`, which may be NULL, is tried first. Without one, `error` has the reason. */
gpu_context *gpu_canvas_device(gpu_session *session, gpu_context *preferred, gpu_error *error);

#endif
