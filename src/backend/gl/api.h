/* The part of OpenGL, OpenGL ES and EGL that is used. */
#ifndef GPU_GL_API_H
#define GPU_GL_API_H

#include <stddef.h>
#include <stdint.h>

/* X(name, value) */
#define GPU_GL_CONSTANTS(X)                                                                        \
  X(GL_ACTIVE_TEXTURE, 0x84E0)                                                                     \
  X(GL_ALPHA, 0x1906)                                                                              \
  X(GL_ALPHA_BIAS, 0x0D1D)                                                                         \
  X(GL_ALPHA_SCALE, 0x0D1C)                                                                        \
  X(GL_ARRAY_BUFFER, 0x8892)                                                                       \
  X(GL_ARRAY_BUFFER_BINDING, 0x8894)                                                               \
  X(GL_BLUE, 0x1905)                                                                               \
  X(GL_BLUE_BIAS, 0x0D1B)                                                                          \
  X(GL_BLUE_SCALE, 0x0D1A)                                                                         \
  X(GL_BUFFER_ACCESS_FLAGS, 0x911F)                                                                \
  X(GL_BUFFER_MAPPED, 0x88BC)                                                                      \
  X(GL_BUFFER_SIZE, 0x8764)                                                                        \
  X(GL_BYTE, 0x1400)                                                                               \
  X(GL_COLOR_ATTACHMENT0, 0x8CE0)                                                                  \
  X(GL_COLOR_BUFFER_BIT, 0x00004000)                                                               \
  X(GL_CONTEXT_CORE_PROFILE_BIT, 0x00000001)                                                       \
  X(GL_CONTEXT_PROFILE_MASK, 0x9126)                                                               \
  X(GL_COPY_READ_BUFFER, 0x8F36)                                                                   \
  X(GL_COPY_WRITE_BUFFER, 0x8F37)                                                                  \
  X(GL_CURRENT_PROGRAM, 0x8B8D)                                                                    \
  X(GL_DELETE_STATUS, 0x8B80)                                                                      \
  X(GL_DEVICE_UUID_EXT, 0x9597)                                                                    \
  X(GL_DRAW_FRAMEBUFFER, 0x8CA9)                                                                   \
  X(GL_DRAW_FRAMEBUFFER_BINDING, 0x8CA6)                                                           \
  X(GL_EXTENSIONS, 0x1F03)                                                                         \
  X(GL_FLOAT, 0x1406)                                                                              \
  X(GL_FRAGMENT_SHADER, 0x8B30)                                                                    \
  X(GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING, 0x8210)                                              \
  X(GL_FRAMEBUFFER_COMPLETE, 0x8CD5)                                                               \
  X(GL_GREEN, 0x1904)                                                                              \
  X(GL_GREEN_BIAS, 0x0D19)                                                                         \
  X(GL_GREEN_SCALE, 0x0D18)                                                                        \
  X(GL_HALF_FLOAT, 0x140B)                                                                         \
  X(GL_IMPLEMENTATION_COLOR_READ_FORMAT, 0x8B9B)                                                   \
  X(GL_IMPLEMENTATION_COLOR_READ_TYPE, 0x8B9A)                                                     \
  X(GL_INT, 0x1404)                                                                                \
  X(GL_INTERLEAVED_ATTRIBS, 0x8C8C)                                                                \
  X(GL_INVALID_ENUM, 0x0500)                                                                       \
  X(GL_INVALID_FRAMEBUFFER_OPERATION, 0x0506)                                                      \
  X(GL_INVALID_VALUE, 0x0501)                                                                      \
  X(GL_MAP_COLOR, 0x0D10)                                                                          \
  X(GL_MAP_PERSISTENT_BIT, 0x0040)                                                                 \
  X(GL_MAP_READ_BIT, 0x0001)                                                                       \
  X(GL_NEAREST, 0x2600)                                                                            \
  X(GL_NUM_DEVICE_UUIDS_EXT, 0x9596)                                                               \
  X(GL_NUM_EXTENSIONS, 0x821D)                                                                     \
  X(GL_OUT_OF_MEMORY, 0x0505)                                                                      \
  X(GL_PACK_ALIGNMENT, 0x0D05)                                                                     \
  X(GL_PACK_IMAGE_HEIGHT, 0x806C)                                                                  \
  X(GL_PACK_INVERT_MESA, 0x8758)                                                                   \
  X(GL_PACK_REVERSE_ROW_ORDER_ANGLE, 0x93A4)                                                       \
  X(GL_PACK_ROW_LENGTH, 0x0D02)                                                                    \
  X(GL_PACK_SKIP_IMAGES, 0x806B)                                                                   \
  X(GL_PACK_SKIP_PIXELS, 0x0D04)                                                                   \
  X(GL_PACK_SKIP_ROWS, 0x0D03)                                                                     \
  X(GL_PACK_SWAP_BYTES, 0x0D00)                                                                    \
  X(GL_PIXEL_PACK_BUFFER, 0x88EB)                                                                  \
  X(GL_PIXEL_PACK_BUFFER_BINDING, 0x88ED)                                                          \
  X(GL_PIXEL_UNPACK_BUFFER, 0x88EC)                                                                \
  X(GL_PIXEL_UNPACK_BUFFER_BINDING, 0x88EF)                                                        \
  X(GL_POINTS, 0x0000)                                                                             \
  X(GL_RASTERIZER_DISCARD, 0x8C89)                                                                 \
  X(GL_READ_FRAMEBUFFER, 0x8CA8)                                                                   \
  X(GL_READ_FRAMEBUFFER_BINDING, 0x8CAA)                                                           \
  X(GL_RED, 0x1903)                                                                                \
  X(GL_RED_BIAS, 0x0D15)                                                                           \
  X(GL_RED_INTEGER, 0x8D94)                                                                        \
  X(GL_RED_SCALE, 0x0D14)                                                                          \
  X(GL_RENDERBUFFER, 0x8D41)                                                                       \
  X(GL_RENDERBUFFER_BINDING, 0x8CA7)                                                               \
  X(GL_RENDERER, 0x1F01)                                                                           \
  X(GL_RG, 0x8227)                                                                                 \
  X(GL_RGB, 0x1907)                                                                                \
  X(GL_RGBA, 0x1908)                                                                               \
  X(GL_RGBA8, 0x8058)                                                                              \
  X(GL_RGBA_INTEGER, 0x8D99)                                                                       \
  X(GL_RGB_INTEGER, 0x8D98)                                                                        \
  X(GL_RG_INTEGER, 0x8228)                                                                         \
  X(GL_SAMPLER_BINDING, 0x8919)                                                                    \
  X(GL_SHORT, 0x1402)                                                                              \
  X(GL_SIGNED_NORMALIZED, 0x8F9C)                                                                  \
  X(GL_SRGB, 0x8C40)                                                                               \
  X(GL_SRGB8, 0x8C41)                                                                              \
  X(GL_SRGB8_ALPHA8, 0x8C43)                                                                       \
  X(GL_SRGB_ALPHA, 0x8C42)                                                                         \
  X(GL_STREAM_COPY, 0x88E2)                                                                        \
  X(GL_TEXTURE, 0x1702)                                                                            \
  X(GL_TEXTURE0, 0x84C0)                                                                           \
  X(GL_TEXTURE_2D, 0x0DE1)                                                                         \
  X(GL_TEXTURE_2D_ARRAY, 0x8C1A)                                                                   \
  X(GL_TEXTURE_3D, 0x806F)                                                                         \
  X(GL_TEXTURE_ALPHA_SIZE, 0x805F)                                                                 \
  X(GL_TEXTURE_BASE_LEVEL, 0x813C)                                                                 \
  X(GL_TEXTURE_BINDING_2D, 0x8069)                                                                 \
  X(GL_TEXTURE_BINDING_2D_ARRAY, 0x8C1D)                                                           \
  X(GL_TEXTURE_BINDING_3D, 0x806A)                                                                 \
  X(GL_TEXTURE_BINDING_RECTANGLE, 0x84F6)                                                          \
  X(GL_TEXTURE_BLUE_SIZE, 0x805E)                                                                  \
  X(GL_TEXTURE_COMPRESSED, 0x86A1)                                                                 \
  X(GL_TEXTURE_DEPTH, 0x8071)                                                                      \
  X(GL_TEXTURE_GREEN_SIZE, 0x805D)                                                                 \
  X(GL_TEXTURE_HEIGHT, 0x1001)                                                                     \
  X(GL_TEXTURE_IMMUTABLE_FORMAT, 0x912F)                                                           \
  X(GL_TEXTURE_INTERNAL_FORMAT, 0x1003)                                                            \
  X(GL_TEXTURE_MAG_FILTER, 0x2800)                                                                 \
  X(GL_TEXTURE_MIN_FILTER, 0x2801)                                                                 \
  X(GL_TEXTURE_RECTANGLE, 0x84F5)                                                                  \
  X(GL_TEXTURE_RED_SIZE, 0x805C)                                                                   \
  X(GL_TEXTURE_RED_TYPE, 0x8C10)                                                                   \
  X(GL_TEXTURE_SWIZZLE_R, 0x8E42)                                                                  \
  X(GL_TEXTURE_WIDTH, 0x1000)                                                                      \
  X(GL_TRANSFORM_FEEDBACK, 0x8E22)                                                                 \
  X(GL_TRANSFORM_FEEDBACK_ACTIVE, 0x8E24)                                                          \
  X(GL_TRANSFORM_FEEDBACK_BINDING, 0x8E25)                                                         \
  X(GL_TRANSFORM_FEEDBACK_BUFFER, 0x8C8E)                                                          \
  X(GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, 0x8C8F)                                                  \
  X(GL_UNPACK_ALIGNMENT, 0x0CF5)                                                                   \
  X(GL_UNPACK_IMAGE_HEIGHT, 0x806E)                                                                \
  X(GL_UNPACK_ROW_LENGTH, 0x0CF2)                                                                  \
  X(GL_UNPACK_SKIP_IMAGES, 0x806D)                                                                 \
  X(GL_UNPACK_SKIP_PIXELS, 0x0CF4)                                                                 \
  X(GL_UNPACK_SKIP_ROWS, 0x0CF3)                                                                   \
  X(GL_UNPACK_SWAP_BYTES, 0x0CF0)                                                                  \
  X(GL_UNSIGNED_BYTE, 0x1401)                                                                      \
  X(GL_UNSIGNED_INT, 0x1405)                                                                       \
  X(GL_UNSIGNED_NORMALIZED, 0x8C17)                                                                \
  X(GL_UNSIGNED_SHORT, 0x1403)                                                                     \
  X(GL_VENDOR, 0x1F00)                                                                             \
  X(GL_VERSION, 0x1F02)                                                                            \
  X(GL_VERTEX_ARRAY_BINDING, 0x85B5)                                                               \
  X(GL_VERTEX_SHADER, 0x8B31)

/* X(result, name, parameters). OpenGL 3.1 and OpenGL ES 3.0 both have these. */
#define GPU_GL_FUNCTIONS(X)                                                                        \
  X(void, glAttachShader, (unsigned, unsigned))                                                    \
  X(void, glBindBuffer, (unsigned, unsigned))                                                      \
  X(void, glBindBufferBase, (unsigned, unsigned, unsigned))                                        \
  X(void, glBindFramebuffer, (unsigned, unsigned))                                                 \
  X(void, glBindRenderbuffer, (unsigned, unsigned))                                                \
  X(void, glBindTexture, (unsigned, unsigned))                                                     \
  X(void, glBindVertexArray, (unsigned))                                                           \
  X(void, glBeginTransformFeedback, (unsigned))                                                    \
  X(void, glBufferData, (unsigned, ptrdiff_t, const void *, unsigned))                             \
  X(void, glBufferSubData, (unsigned, ptrdiff_t, ptrdiff_t, const void *))                         \
  X(unsigned, glCheckFramebufferStatus, (unsigned))                                                \
  X(void, glClear, (unsigned))                                                                     \
  X(void, glCompileShader, (unsigned))                                                             \
  X(void, glCopyBufferSubData, (unsigned, unsigned, ptrdiff_t, ptrdiff_t, ptrdiff_t))              \
  X(unsigned, glCreateProgram, (void))                                                             \
  X(unsigned, glCreateShader, (unsigned))                                                          \
  X(void, glDeleteBuffers, (int, const unsigned *))                                                \
  X(void, glDeleteFramebuffers, (int, const unsigned *))                                           \
  X(void, glDeleteProgram, (unsigned))                                                             \
  X(void, glDeleteRenderbuffers, (int, const unsigned *))                                          \
  X(void, glDeleteShader, (unsigned))                                                              \
  X(void, glDeleteVertexArrays, (int, const unsigned *))                                           \
  X(void, glDisable, (unsigned))                                                                   \
  X(void, glDrawArrays, (unsigned, int, int))                                                      \
  X(void, glEnable, (unsigned))                                                                    \
  X(void, glEndTransformFeedback, (void))                                                          \
  X(void, glFinish, (void))                                                                        \
  X(void, glFramebufferRenderbuffer, (unsigned, unsigned, unsigned, unsigned))                     \
  X(void, glFramebufferTexture2D, (unsigned, unsigned, unsigned, unsigned, int))                   \
  X(void, glFramebufferTextureLayer, (unsigned, unsigned, unsigned, int, int))                     \
  X(void, glGenBuffers, (int, unsigned *))                                                         \
  X(void, glGenFramebuffers, (int, unsigned *))                                                    \
  X(void, glGenRenderbuffers, (int, unsigned *))                                                   \
  X(void, glGenVertexArrays, (int, unsigned *))                                                    \
  X(void, glGetBufferParameteriv, (unsigned, unsigned, int *))                                     \
  X(unsigned, glGetError, (void))                                                                  \
  X(void, glGetFloatv, (unsigned, float *))                                                        \
  X(void, glGetFramebufferAttachmentParameteriv, (unsigned, unsigned, unsigned, int *))            \
  X(void, glGetIntegerv, (unsigned, int *))                                                        \
  X(void, glGetProgramiv, (unsigned, unsigned, int *))                                             \
  X(const unsigned char *, glGetString, (unsigned))                                                \
  X(const unsigned char *, glGetStringi, (unsigned, unsigned))                                     \
  X(void, glGetTexParameteriv, (unsigned, unsigned, int *))                                        \
  X(int, glGetUniformLocation, (unsigned, const char *))                                           \
  X(unsigned char, glIsBuffer, (unsigned))                                                         \
  X(unsigned char, glIsTexture, (unsigned))                                                        \
  X(void, glLinkProgram, (unsigned))                                                               \
  X(void *, glMapBufferRange, (unsigned, ptrdiff_t, ptrdiff_t, unsigned))                          \
  X(void, glPixelStorei, (unsigned, int))                                                          \
  X(void, glReadPixels, (int, int, int, int, unsigned, unsigned, void *))                          \
  X(void, glRenderbufferStorage, (unsigned, unsigned, int, int))                                   \
  X(void, glShaderSource, (unsigned, int, const char *const *, const int *))                       \
  X(void, glTexParameteri, (unsigned, unsigned, int))                                              \
  X(void, glTexSubImage2D, (unsigned, int, int, int, int, int, unsigned, unsigned, const void *))  \
  X(void, glTexSubImage3D,                                                                         \
    (unsigned, int, int, int, int, int, int, int, unsigned, unsigned, const void *))               \
  X(void, glTransformFeedbackVaryings, (unsigned, int, const char *const *, unsigned))             \
  X(void, glUniform1i, (int, int))                                                                 \
  X(unsigned char, glUnmapBuffer, (unsigned))                                                      \
  X(void, glUseProgram, (unsigned))

/* Only some versions have these. */
#define GPU_GL_LATER_FUNCTIONS(X)                                                                  \
  X(void, glBindSampler, (unsigned, unsigned))                                                     \
  X(void, glBindTransformFeedback, (unsigned, unsigned))                                           \
  X(void, glDeleteSamplers, (int, const unsigned *))                                               \
  X(void, glDeleteTransformFeedbacks, (int, const unsigned *))                                     \
  X(void, glGenSamplers, (int, unsigned *))                                                        \
  X(void, glGenTransformFeedbacks, (int, unsigned *))                                              \
  X(void, glGetBufferParameteri64v, (unsigned, unsigned, int64_t *))                               \
  X(void, glGetObjectLabel, (unsigned, unsigned, int, int *, char *))                              \
  X(void, glGetTexImage, (unsigned, int, unsigned, unsigned, void *))                              \
  X(void, glGetTexLevelParameteriv, (unsigned, int, unsigned, int *))                              \
  X(void, glGetUnsignedBytei_vEXT, (unsigned, unsigned, unsigned char *))                          \
  X(void, glObjectLabel, (unsigned, unsigned, int, const char *))                                  \
  X(void, glPixelTransferf, (unsigned, float))                                                     \
  X(void, glSamplerParameteri, (unsigned, unsigned, int))

/* With these the doctor's probe makes a context of its own. */
#define GPU_EGL_CONSTANTS(X)                                                                       \
  X(EGL_CONTEXT_CLIENT_VERSION, 0x3098)                                                            \
  X(EGL_NONE, 0x3038)                                                                              \
  X(EGL_OPENGL_API, 0x30A2)                                                                        \
  X(EGL_OPENGL_ES_API, 0x30A0)                                                                     \
  X(EGL_PLATFORM_DEVICE_EXT, 0x313F)                                                               \
  X(EGL_PLATFORM_SURFACELESS_MESA, 0x31DD)
#define GPU_EGL_FUNCTIONS(X)                                                                       \
  X(unsigned, eglBindAPI, (unsigned))                                                              \
  X(void *, eglCreateContext, (void *, void *, void *, const int32_t *))                           \
  X(void *, eglGetDisplay, (void *))                                                               \
  X(void *, eglGetPlatformDisplay, (unsigned, void *, const intptr_t *))                           \
  X(void *, eglGetProcAddress, (const char *))                                                     \
  X(unsigned, eglInitialize, (void *, int32_t *, int32_t *))                                       \
  X(unsigned, eglMakeCurrent, (void *, void *, void *, void *))

#endif
