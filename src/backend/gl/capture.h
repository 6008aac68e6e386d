/* Reading a texture with a shader, where OpenGL ES has no other way. */
#ifndef GPU_GL_CAPTURE_H
#define GPU_GL_CAPTURE_H

#include "backend/gl/objects.h"

/* Fills the buffer `stage` with the dense pixels of the texture, which the visit has bound. */
bool gpu_gl_capture(gpu_gl_visit *visit, const gpu_gl_object *texture, unsigned stage,
                    gpu_error *error);

#endif
