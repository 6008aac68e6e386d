/* The OpenGL context that is current on this thread. No library is ever loaded for it: a program
 * that has a context has them all. */
#ifndef GPU_GL_CONTEXT_H
#define GPU_GL_CONTEXT_H

#include "backend/backend.h"
#include "backend/gl/api.h"

#define GPU_GL_CONSTANT(name, value) name = (value),
enum { GPU_GL_CONSTANTS(GPU_GL_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_GL_POINTER(result, name, parameters) result(GPU_CALL *name) parameters;

#ifdef _WIN32
#define GPU_EGL_LIBRARY "libEGL.dll"
#else
#define GPU_EGL_LIBRARY "libEGL.so.1"
#endif

/* A pointer here says nothing of whether the context has the function. Its version does. */
typedef struct {
  GPU_GL_FUNCTIONS(GPU_GL_POINTER)
  GPU_GL_LATER_FUNCTIONS(GPU_GL_POINTER)
  gpu_gl_handles handles;
  int version;     /* 31 for 3.1 */
  bool es, legacy; /* it is OpenGL ES; it has the functions that the core profile has removed */
  bool has_labels; /* and with them immutable textures */
  bool has_uuid;
  unsigned flips[2]; /* extensions' settings that turn rows over when they are read, or 0 */
  char vendor[128], renderer[256], version_text[128];
  char uuid[40]; /* of its card, or ""; gpu_gl_identify sets it */
} gpu_gl;

/* Fails with `not allowed` if no context is current. */
bool gpu_gl_current(gpu_gl_handles *handles, gpu_error *error);

/* Describes the current context, which has these handles. */
bool gpu_gl_open(gpu_gl *gl, const gpu_gl_handles *handles, gpu_error *error);

#endif
