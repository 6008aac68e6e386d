/* Finding out what a name of the host's stands for. */
#ifndef GPU_GL_OBJECTS_H
#define GPU_GL_OBJECTS_H

#include "backend/gl/visit.h"

/* A buffer, or level 0 of a texture. */
typedef struct {
  unsigned name, target; /* the target is 0 for a buffer */
  size_t bytes;
  gpu_image_format format; /* this and the rest are a texture's */
  bool integers;           /* shaders read its channels as integers */
  bool srgb, immutable;
} gpu_gl_object;

/* Each fails with `not allowed` if there is no such object. The buffer is left bound for reading
 * copies, and the texture to its `target`, which is searched for if it is 0. */
bool gpu_gl_find_buffer(gpu_gl_visit *visit, unsigned name, gpu_gl_object *buffer,
                        gpu_error *error);
bool gpu_gl_find_texture(gpu_gl_visit *visit, unsigned name, unsigned target,
                         gpu_gl_object *texture, gpu_error *error);

bool gpu_gl_same_object(const gpu_gl_object *a, const gpu_gl_object *b);

/* How calls that move a texture's pixels name its channels, and their type. */
unsigned gpu_gl_pixel_format(const gpu_gl_object *texture);
unsigned gpu_gl_pixel_type(const gpu_gl_object *texture);

/* Attaches one layer of the texture to the framebuffer that is bound for reading. */
void gpu_gl_attach(const gpu_gl *gl, const gpu_gl_object *texture, size_t layer);

/* A new buffer of the module's own, or 0. */
unsigned gpu_gl_make_buffer(gpu_gl_visit *visit, size_t bytes, gpu_error *error);

#endif
