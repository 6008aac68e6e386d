#include "backend/gl/report.h"

#include "backend/gl/objects.h"
#include "backend/gl/pairing.h"

#include <stdlib.h>
#include <string.h>

enum { GPU_EGL_CONSTANTS(GPU_GL_CONSTANT) };

typedef struct {
  GPU_EGL_FUNCTIONS(GPU_GL_POINTER)
} egl_functions;

static bool make_current(const egl_functions *egl, void *display) {
  static const int32_t third[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  if (!display || !egl->eglInitialize(display, NULL, NULL)) return false;
  for (int es = 0; es < 2; es++) {
    if (!egl->eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API)) continue;
    void *context = egl->eglCreateContext(display, NULL, NULL, es ? third : NULL);
    if (context && egl->eglMakeCurrent(display, NULL, NULL, context)) return true;
  }
  return false;
}

void gpu_gl_make_context(gpu_records *records) {
#define SYMBOL(result, name, parameters) {#name, offsetof(egl_functions, name)},
  static const gpu_symbol symbols[] = {GPU_EGL_FUNCTIONS(SYMBOL)};
  egl_functions egl;
  gpu_error ignored;
  gpu_record_step(records, "making an OpenGL context");
  if (!gpu_symbols_open((const char *const[]){GPU_EGL_LIBRARY, NULL}, symbols, GPU_COUNT(symbols),
                        &egl, &ignored) ||
      make_current(&egl, egl.eglGetDisplay(NULL)))
    return;
  /* With no screen, a program takes the first card, or else Mesa's platform that needs none. */
  unsigned(GPU_CALL * list)(int32_t, void **, int32_t *) = NULL;
  void *address = egl.eglGetProcAddress("eglQueryDevicesEXT"), *card = NULL;
  memcpy(&list, &address, sizeof address);
  if (list) list(1, &card, &(int32_t){0});
  if (!card || !make_current(&egl, egl.eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, card, NULL)))
    make_current(&egl, egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
}

static bool shares(gpu_gl_visit *visit, gpu_device *device, bool (*open)(gpu_device *, gpu_error *),
                   gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  const gpu_backend *backend = device->backend;
  if (!gpu_gl_may_pair(gl, device, error)) return false;
  gpu_device *copy = backend->gl_adopt ? backend->gl_adopt(device, &gl->handles, error) : NULL;
  if (backend->gl_adopt ? !copy : !open(device, error)) return false;
  unsigned buffer = gpu_gl_make_buffer(visit, 4096, error);
  bool shared = buffer && gpu_gl_try_sharing(visit, copy ? copy : device, buffer, error);
  gl->glDeleteBuffers(1, &buffer);
  if (copy) backend->disown(copy);
  free(copy);
  return shared;
}

void gpu_gl_report(const gpu_listing *listing, bool (*open)(gpu_device *, gpu_error *),
                   gpu_records *records) {
  static const char *const systems[] = {[GPU_GLX] = "GLX", [GPU_EGL] = "EGL", [GPU_WGL] = "WGL"};
  gpu_gl_handles handles;
  gpu_gl gl;
  gpu_gl_visit visit;
  gpu_error error;
  if (!gpu_gl_current(&handles, &error) || !gpu_gl_open(&gl, &handles, &error)) return;
  gpu_record_start(records, "run");
  gpu_record_text(records, "renderer", gl.renderer);
  gpu_record_text(records, "version", gl.version_text);
  gpu_record_text(records, "system", systems[handles.system]);
  gpu_record_flag(records, "software", !gpu_gl_has_card(&gl, &error));
  gpu_record_end(records);
  gpu_gl_begin(&visit, &gl);
  gpu_gl_identify(&gl, &visit);
  for (int i = 0; i < listing->count; i++) {
    bool shared = shares(&visit, listing->devices[i], open, &error);
    gpu_record_start(records, "devices");
    gpu_record_text(records, "id", listing->devices[i]->id);
    gpu_record_text(records, "reason", shared ? "" : error.text);
    gpu_record_end(records);
  }
  gpu_gl_end(&visit);
}
