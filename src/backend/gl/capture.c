/* Each vertex makes four bytes of the result, which transform feedback stores. Nothing is drawn. */
#include "backend/gl/capture.h"

#define VERTICES                                                                                   \
  "#version 300 es\n"                                                                              \
  "uniform highp %ssampler%s image;\n"                                                             \
  "flat out uint word;\n"                                                                          \
  "const ivec3 size = ivec3(%zu, %zu, %zu);\n"                                                     \
  "const int channels = %d, bits = %d;\n"                                                          \
  "void main() {\n"                                                                                \
  "  word = 0u;\n"                                                                                 \
  "  for (int i = 0; i < 32 / bits; i++) {\n"                                                      \
  "    int n = gl_VertexID * (32 / bits) + i, channel = n %% channels;\n"                          \
  "    int p = min(n / channels, size.x * size.y * size.z - 1);\n"                                 \
  "    ivec3 at = ivec3(p %% size.x, p / size.x %% size.y, p / size.x / size.y);\n"                \
  "    %s x = texelFetch(image, at.%s, 0)[channel];\n"                                             \
  "    %s\n"                                                                                       \
  "    word |= (%s & (0xffffffffu >> (32 - bits))) << (i * bits);\n"                               \
  "  }\n"                                                                                          \
  "  gl_Position = vec4(0.0);\n"                                                                   \
  "  gl_PointSize = 1.0;\n"                                                                        \
  "}\n"

#define TO_SRGB                                                                                    \
  "if (channel < 3) x = x < 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1.0 / 2.4) - 0.055;"

static const char *const encodings[GPU_TYPE_COUNT] = {
    [GPU_U8] = "uint(round(x * 255.0))",      [GPU_U16] = "uint(round(x * 65535.0))",
    [GPU_I8] = "uint(int(round(x * 127.0)))", [GPU_I16] = "uint(int(round(x * 32767.0)))",
    [GPU_F16] = "packHalf2x16(vec2(x, 0.0))", [GPU_F32] = "floatBitsToUint(x)"};

static void attach(const gpu_gl *gl, unsigned program, unsigned kind, const char *source) {
  unsigned shader = gl->glCreateShader(kind);
  gl->glShaderSource(shader, 1, &source, NULL);
  gl->glCompileShader(shader);
  gl->glAttachShader(program, shader);
  gl->glDeleteShader(shader);
}

static unsigned make_program(const gpu_gl *gl, const gpu_gl_object *texture) {
  const gpu_image_format *format = &texture->format;
  bool is_signed = format->type >= GPU_I8 && format->type <= GPU_I64;
  char source[2048];
  snprintf(source, sizeof source, VERTICES,
           !texture->integers ? ""
           : is_signed        ? "i"
                              : "u",
           format->dimensions == 2            ? "2D"
           : texture->target == GL_TEXTURE_3D ? "3D"
                                              : "2DArray",
           format->size[0], format->size[1], format->size[2], format->channels,
           8 * gpu_type_sizes[format->type],
           !texture->integers ? "float"
           : is_signed        ? "int"
                              : "uint",
           format->dimensions == 2 ? "xy" : "xyz", texture->srgb ? TO_SRGB : "",
           texture->integers ? "uint(x)" : encodings[format->type]);
  unsigned program = gl->glCreateProgram();
  attach(gl, program, GL_VERTEX_SHADER, source);
  attach(gl, program, GL_FRAGMENT_SHADER, "#version 300 es\nvoid main() {}\n");
  gl->glTransformFeedbackVaryings(program, 1, (const char *const[]){"word"},
                                  GL_INTERLEAVED_ATTRIBS);
  gl->glLinkProgram(program);
  return program;
}

/* Another program would end the host's feedback, or the life of one that the host has deleted. */
static bool may_draw(const gpu_gl *gl, const gpu_gl_object *texture, gpu_error *error) {
  int program = gpu_gl_integer(gl, GL_CURRENT_PROGRAM), deleted = 0;
  if (program) gl->glGetProgramiv((unsigned)program, GL_DELETE_STATUS, &deleted);
  if (texture->bytes > INT32_MAX)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "OpenGL ES cannot read 2 GiB or more of a texture in this format");
  return (!deleted && !gpu_gl_integer(gl, GL_TRANSFORM_FEEDBACK_ACTIVE)) ||
         gpu_fail(
             error, GPU_NOT_ALLOWED,
             "OpenGL ES reads a texture of this format with a shader, which cannot run while %s",
             deleted ? "a deleted program is in use" : "transform feedback is active");
}

typedef struct {
  unsigned program, vertices, feedback, sampler, framebuffer, colours;
} scene;

/* Even a drawing that is discarded needs a complete framebuffer, which the host may not have. */
static void set_up(gpu_gl_visit *visit, scene *own) {
  static const unsigned swizzles[] = {GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA};
  const gpu_gl *gl = visit->gl;
  gl->glGenVertexArrays(1, &own->vertices);
  gl->glGenTransformFeedbacks(1, &own->feedback);
  gl->glGenSamplers(1, &own->sampler);
  gl->glGenFramebuffers(1, &own->framebuffer);
  gl->glGenRenderbuffers(1, &own->colours);
  gpu_gl_set(visit, GPU_GL_OBJECT, GL_CURRENT_PROGRAM, own->program);
  gpu_gl_set(visit, GPU_GL_OBJECT, GL_VERTEX_ARRAY_BINDING, own->vertices);
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER, 0);
  gpu_gl_set(visit, GPU_GL_OBJECT, GL_TRANSFORM_FEEDBACK_BINDING, own->feedback);
  gpu_gl_set(visit, GPU_GL_OBJECT, GL_SAMPLER_BINDING, own->sampler);
  gpu_gl_set(visit, GPU_GL_OBJECT, GL_RENDERBUFFER_BINDING, own->colours);
  gpu_gl_set(visit, GPU_GL_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER, own->framebuffer);
  gpu_gl_set(visit, GPU_GL_SWITCH, GL_RASTERIZER_DISCARD, 1);
  gpu_gl_set(visit, GPU_GL_PARAMETER, GL_TEXTURE_BASE_LEVEL, 0);
  for (unsigned i = 0; i < 4; i++)
    gpu_gl_set(visit, GPU_GL_PARAMETER, GL_TEXTURE_SWIZZLE_R + i, swizzles[i]);
  gl->glSamplerParameteri(own->sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl->glSamplerParameteri(own->sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  gl->glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1, 1);
  gl->glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                                own->colours);
}

bool gpu_gl_capture(gpu_gl_visit *visit, const gpu_gl_object *texture, unsigned stage,
                    gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  if (!may_draw(gl, texture, error)) return false;
  scene own = {.program = make_program(gl, texture)};
  int before = visit->count;
  set_up(visit, &own);
  bool ready = gpu_gl_check(visit, "preparing to read a texture", error);
  if (ready) {
    gl->glUniform1i(gl->glGetUniformLocation(own.program, "image"),
                    gpu_gl_integer(gl, GL_ACTIVE_TEXTURE) - GL_TEXTURE0);
    gl->glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, stage);
    gl->glBeginTransformFeedback(GL_POINTS);
    gl->glDrawArrays(GL_POINTS, 0, (int)((texture->bytes + 3) / 4));
    gl->glEndTransformFeedback();
  }
  gpu_gl_restore(visit, before);
  gl->glDeleteProgram(own.program);
  gl->glDeleteVertexArrays(1, &own.vertices);
  gl->glDeleteTransformFeedbacks(1, &own.feedback);
  gl->glDeleteSamplers(1, &own.sampler);
  gl->glDeleteFramebuffers(1, &own.framebuffer);
  gl->glDeleteRenderbuffers(1, &own.colours);
  return ready && gpu_gl_check(visit, "reading a texture", error);
}
