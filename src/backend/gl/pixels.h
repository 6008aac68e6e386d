/* Copies that OpenGL itself makes, of an object that the visit has just found. */
#ifndef GPU_GL_PIXELS_H
#define GPU_GL_PIXELS_H

#include "backend/gl/objects.h"

/* Copies `bytes` from the start of the buffer `stage` to the object if `inward`, and else back. The
 * stage's size is a multiple of 4. */
bool gpu_gl_move(gpu_gl_visit *visit, const gpu_gl_object *object, unsigned stage, size_t bytes,
                 bool inward, gpu_error *error);

/* Whether the next function needs a `stage`. */
static inline bool gpu_gl_needs_stage(const gpu_gl *gl, const gpu_gl_object *object, bool inward) {
  return !object->target || (gl->es && !inward);
}

/* The same as the first, with the CPU's `memory` at the other end. */
bool gpu_gl_move_memory(gpu_gl_visit *visit, const gpu_gl_object *object, unsigned stage,
                        void *memory, size_t bytes, bool inward, gpu_error *error);

#endif
