/* A 4K frame into a texture with CUDA's own sharing, in a context of EGL that needs no display. It
 * is a Lua module, so that gpu.gl can take turns with it in the same context. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <cudaGL.h>
#include <lauxlib.h>

enum { WIDTH = 3840, HEIGHT = 2160, ROW = 4 * WIDTH, BYTES = ROW * HEIGHT };

static CUstream stream;
static CUdeviceptr frame;
static CUgraphicsResource resource;

static GLuint make_texture(int immutable) {
  GLuint name;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  if (immutable)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, WIDTH, HEIGHT);
  else
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
  return name;
}

/* Gives the names of three textures: its own, whose frames are all 1, an immutable one, and a
 * mutable one. */
int floor_open(lua_State *L) {
  PFNEGLQUERYDEVICESEXTPROC list =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  EGLDeviceEXT card = NULL;
  if (list) list(1, &card, &(EGLint){0});
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, card, NULL);
  if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
      !eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, NULL)))
    return luaL_error(L, "EGL made no context");
  GLuint own = make_texture(1);
  CUcontext context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) || cuMemAlloc(&frame, BYTES) ||
      cuMemsetD8Async(frame, 1, BYTES, stream) ||
      cuGraphicsGLRegisterImage(&resource, own, GL_TEXTURE_2D, 0))
    return luaL_error(L, "CUDA does not share with %s", glGetString(GL_RENDERER));
  lua_pushinteger(L, own);
  lua_pushinteger(L, make_texture(1));
  lua_pushinteger(L, make_texture(0));
  return 3;
}

int floor_write(lua_State *L) {
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                        .srcDevice = frame,
                        .srcPitch = ROW,
                        .srcHeight = HEIGHT,
                        .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                        .WidthInBytes = ROW,
                        .Height = HEIGHT,
                        .Depth = 1};
  if (cuGraphicsMapResources(1, &resource, stream) ||
      cuGraphicsSubResourceGetMappedArray(&copy.dstArray, resource, 0, 0) ||
      cuMemcpy3DAsync(&copy, stream) || cuGraphicsUnmapResources(1, &resource, stream))
    return luaL_error(L, "the copy failed");
  return 0;
}

/* Waits for the card's copies and for OpenGL. */
int floor_finish(lua_State *L) {
  if (cuCtxSynchronize()) return luaL_error(L, "the wait failed");
  glFinish();
  return 0;
}

/* The last byte of the named texture, as OpenGL reads it. */
int floor_last(lua_State *L) {
  unsigned char *pixels = lua_newuserdatauv(L, BYTES, 0);
  glBindTexture(GL_TEXTURE_2D, (GLuint)luaL_checkinteger(L, 1));
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  lua_pushinteger(L, pixels[BYTES - 1]);
  return 1;
}
