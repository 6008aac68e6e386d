/* A visit to the host's context, which leaves its settings, its bindings and its errors as it found
 * them. Each setter below notes the old value, and the end of the visit puts that back. */
#ifndef GPU_GL_VISIT_H
#define GPU_GL_VISIT_H

#include "backend/gl/context.h"

typedef enum {
  GPU_GL_STORE,     /* glPixelStorei */
  GPU_GL_TRANSFER,  /* glPixelTransferf */
  GPU_GL_SWITCH,    /* glEnable */
  GPU_GL_PARAMETER, /* glTexParameteri, of the texture that the visit has bound */
  GPU_GL_BUFFER,    /* these three bind a name to a target */
  GPU_GL_TEXTURE,
  GPU_GL_FRAMEBUFFER,
  GPU_GL_OBJECT /* binds the one name of its kind, which the binding's query stands for */
} gpu_gl_setting;

typedef struct {
  const gpu_gl *gl;
  unsigned texture_target;
  unsigned errors[4]; /* the host's, which were waiting to be read */
  int error_count, count;
  struct gpu_gl_change {
    gpu_gl_setting setting;
    unsigned what;
    double before;
  } changes[48];
} gpu_gl_visit;

void gpu_gl_begin(gpu_gl_visit *visit, const gpu_gl *gl);

void gpu_gl_set(gpu_gl_visit *visit, gpu_gl_setting setting, unsigned what, double value);

/* Has pixels move as they are, in dense rows: into a texture if `inward`, and else out of one. */
void gpu_gl_set_plain_pixels(gpu_gl_visit *visit, bool inward);

/* Undoes the changes since the visit's `count` had this value. */
void gpu_gl_restore(gpu_gl_visit *visit, int count);

/* The first error of the visit's calls since it was last asked, or 0. */
unsigned gpu_gl_take_error(const gpu_gl_visit *visit);

/* Fails if there is such an error. */
bool gpu_gl_check(const gpu_gl_visit *visit, const char *doing, gpu_error *error);

void gpu_gl_end(gpu_gl_visit *visit);

static inline int gpu_gl_integer(const gpu_gl *gl, unsigned what) {
  int value = 0;
  gl->glGetIntegerv(what, &value);
  return value;
}

#endif
