// Compiles only if the declarations of OpenGL and EGL agree with Khronos's headers.
#include "backend/gl/api.h"
#include "same_call.hpp"

#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

// Only ES has this one, and its header cannot be included beside those above.
#define GL_PACK_REVERSE_ROW_ORDER_ANGLE 0x93A4

GPU_GL_CONSTANTS(CHECK_CONSTANT)
GPU_GL_FUNCTIONS(CHECK_FUNCTION)
GPU_GL_LATER_FUNCTIONS(CHECK_FUNCTION)
GPU_EGL_CONSTANTS(CHECK_CONSTANT)
GPU_EGL_FUNCTIONS(CHECK_FUNCTION)
