#include "backend/gl/context.h"

#include <stdlib.h>
#include <string.h>

/* A window system's library, and its functions for the context, the display and other functions. */
static const struct {
  int system;
  const char *library, *context, *display, *finder;
} systems[] = {
#ifdef _WIN32
    {GPU_WGL, "opengl32.dll", "wglGetCurrentContext", "wglGetCurrentDC", "wglGetProcAddress"},
#else
    {GPU_GLX, "libGLX.so.0", "glXGetCurrentContext", "glXGetCurrentDisplay",
     "glXGetProcAddressARB"},
    {GPU_GLX, "libGL.so.1", "glXGetCurrentContext", "glXGetCurrentDisplay", "glXGetProcAddressARB"},
#endif
    {GPU_EGL, GPU_EGL_LIBRARY, "eglGetCurrentContext", "eglGetCurrentDisplay",
     "eglGetProcAddress"}};

typedef struct {
  void *library;
  void *(GPU_CALL *context)(void), *(GPU_CALL *display)(void), *(GPU_CALL *find)(const char *);
} binding;

/* Only the libraries that were found are remembered, since a host may load another later. */
static bool bind_system(size_t index, bool searches, binding *found) {
  static gpu_os_mutex mutex;
  static binding known[GPU_COUNT(systems)];
  const gpu_symbol symbols[] = {{systems[index].context, offsetof(binding, context)},
                                {systems[index].display, offsetof(binding, display)},
                                {systems[index].finder, offsetof(binding, find)}};
  gpu_error ignored;
  gpu_os_lock(&mutex);
  void *library =
      searches && !known[index].library ? gpu_os_library_loaded(systems[index].library) : NULL;
  if (library && gpu_symbols_load(library, symbols, GPU_COUNT(symbols), &known[index], &ignored))
    known[index].library = library;
  *found = known[index];
  gpu_os_unlock(&mutex);
  return found->library != NULL;
}

/* Asking the loader for a library that it lacks is slow, so the known ones come first. */
static bool find_current(binding *found, gpu_gl_handles *handles, gpu_error *error) {
  for (int searches = 0; searches < 2; searches++) {
    for (size_t i = 0; i < GPU_COUNT(systems); i++) {
      if (!bind_system(i, searches, found) || !found->context()) continue;
      *handles = (gpu_gl_handles){systems[i].system, found->context(), found->display()};
      return true;
    }
  }
  return gpu_fail(error, GPU_NOT_ALLOWED, "no OpenGL context is current on this thread");
}

bool gpu_gl_current(gpu_gl_handles *handles, gpu_error *error) {
  binding found;
  return find_current(&found, handles, error);
}

/* WGL gives the functions of OpenGL 1.1 only as the library's own, and small numbers for failure.
 */
static bool load(const binding *system, const gpu_symbol *symbols, size_t count, gpu_gl *gl) {
  bool all = true;
  for (size_t i = 0; i < count; i++) {
    void *address = system->find(symbols[i].name);
    if ((uintptr_t)address + 1 <= 4)
      address = gpu_os_library_symbol(system->library, symbols[i].name);
    memcpy((char *)gl + symbols[i].offset, &address, sizeof address);
    all &= address != NULL;
  }
  return all;
}

static void copy_text(const gpu_gl *gl, unsigned name, char *text, size_t size) {
  const unsigned char *found = gl->glGetString ? gl->glGetString(name) : NULL;
  gpu_append(text, size, "%s", found ? (const char *)found : "");
}

static void read_extensions(gpu_gl *gl) {
  int count = 0, profile = 0;
  gl->glGetIntegerv(GL_NUM_EXTENSIONS, &count);
  for (int i = 0; i < count; i++) {
    const char *name = (const char *)gl->glGetStringi(GL_EXTENSIONS, (unsigned)i);
    if (!name) continue;
    if (strcmp(name, "GL_ARB_compatibility") == 0) gl->legacy = true;
    if (strcmp(name, "GL_MESA_pack_invert") == 0) gl->flips[0] = GL_PACK_INVERT_MESA;
    if (strcmp(name, "GL_ANGLE_pack_reverse_row_order") == 0)
      gl->flips[1] = GL_PACK_REVERSE_ROW_ORDER_ANGLE;
    if (strcmp(name, "GL_EXT_memory_object") == 0) gl->has_uuid = true;
  }
  if (!gl->es && gl->version >= 32) {
    gl->glGetIntegerv(GL_CONTEXT_PROFILE_MASK, &profile);
    /* NVIDIA's driver gives no profile at all for a context that was made without asking for one.
     */
    gl->legacy = !(profile & GL_CONTEXT_CORE_PROFILE_BIT);
  }
}

bool gpu_gl_open(gpu_gl *gl, const gpu_gl_handles *handles, gpu_error *error) {
#define SYMBOL(result, name, parameters) {#name, offsetof(gpu_gl, name)},
  static const gpu_symbol needed[] = {GPU_GL_FUNCTIONS(SYMBOL)};
  static const gpu_symbol later[] = {GPU_GL_LATER_FUNCTIONS(SYMBOL)};
  binding system;
  gpu_gl_handles current;
  if (!find_current(&system, &current, error)) return false;
  *gl = (gpu_gl){.handles = *handles};
  bool complete = load(&system, needed, GPU_COUNT(needed), gl);
  load(&system, later, GPU_COUNT(later), gl);
  copy_text(gl, GL_VENDOR, gl->vendor, sizeof gl->vendor);
  copy_text(gl, GL_RENDERER, gl->renderer, sizeof gl->renderer);
  copy_text(gl, GL_VERSION, gl->version_text, sizeof gl->version_text);
  gl->es = strncmp(gl->version_text, "OpenGL ES", 9) == 0;
  char *rest = gl->version_text + strcspn(gl->version_text, "0123456789");
  gl->version = 10 * (int)strtol(rest, &rest, 10);
  if (*rest == '.') gl->version += (int)strtol(rest + 1, NULL, 10);
  if (!complete || gl->version < (gl->es ? 30 : 31))
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "OpenGL 3.1 or OpenGL ES 3.0 is needed, and this context has %s (%s)",
                    gl->version_text, gl->renderer);
  gl->has_labels = gl->version >= (gl->es ? 32 : 43);
  read_extensions(gl);
  return true;
}
