#include "backend/gl/visit.h"

#define MOST_ERRORS 16 /* a context that is lost may never run out of them */

static unsigned binding_of(unsigned target) {
  switch (target) {
  case GL_ARRAY_BUFFER: return GL_ARRAY_BUFFER_BINDING;
  case GL_PIXEL_PACK_BUFFER: return GL_PIXEL_PACK_BUFFER_BINDING;
  case GL_PIXEL_UNPACK_BUFFER: return GL_PIXEL_UNPACK_BUFFER_BINDING;
  case GL_TRANSFORM_FEEDBACK_BUFFER: return GL_TRANSFORM_FEEDBACK_BUFFER_BINDING;
  case GL_TEXTURE_2D: return GL_TEXTURE_BINDING_2D;
  case GL_TEXTURE_3D: return GL_TEXTURE_BINDING_3D;
  case GL_TEXTURE_2D_ARRAY: return GL_TEXTURE_BINDING_2D_ARRAY;
  case GL_TEXTURE_RECTANGLE: return GL_TEXTURE_BINDING_RECTANGLE;
  case GL_READ_FRAMEBUFFER: return GL_READ_FRAMEBUFFER_BINDING;
  case GL_DRAW_FRAMEBUFFER: return GL_DRAW_FRAMEBUFFER_BINDING;
  default: return target; /* the targets for copying are their own queries */
  }
}

static double read_setting(const gpu_gl_visit *visit, gpu_gl_setting setting, unsigned what) {
  const gpu_gl *gl = visit->gl;
  float real = 0;
  int value = 0;
  if (setting == GPU_GL_TRANSFER) {
    gl->glGetFloatv(what, &real);
    return real;
  }
  if (setting == GPU_GL_PARAMETER)
    gl->glGetTexParameteriv(visit->texture_target, what, &value);
  else
    value = gpu_gl_integer(gl, binding_of(what));
  return setting >= GPU_GL_BUFFER ? (double)(unsigned)value : (double)value;
}

static void bind_object(const gpu_gl *gl, unsigned what, unsigned name) {
  if (what == GL_CURRENT_PROGRAM) gl->glUseProgram(name);
  if (what == GL_VERTEX_ARRAY_BINDING) gl->glBindVertexArray(name);
  if (what == GL_RENDERBUFFER_BINDING) gl->glBindRenderbuffer(GL_RENDERBUFFER, name);
  if (what == GL_TRANSFORM_FEEDBACK_BINDING)
    gl->glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, name);
  if (what == GL_SAMPLER_BINDING)
    gl->glBindSampler((unsigned)gpu_gl_integer(gl, GL_ACTIVE_TEXTURE) - GL_TEXTURE0, name);
}

static void write_setting(const gpu_gl_visit *visit, gpu_gl_setting setting, unsigned what,
                          double value) {
  const gpu_gl *gl = visit->gl;
  switch (setting) {
  case GPU_GL_STORE: gl->glPixelStorei(what, (int)value); break;
  case GPU_GL_TRANSFER: gl->glPixelTransferf(what, (float)value); break;
  case GPU_GL_SWITCH: (value != 0 ? gl->glEnable : gl->glDisable)(what); break;
  case GPU_GL_PARAMETER: gl->glTexParameteri(visit->texture_target, what, (int)value); break;
  case GPU_GL_BUFFER: gl->glBindBuffer(what, (unsigned)value); break;
  case GPU_GL_TEXTURE: gl->glBindTexture(what, (unsigned)value); break;
  case GPU_GL_FRAMEBUFFER: gl->glBindFramebuffer(what, (unsigned)value); break;
  case GPU_GL_OBJECT: bind_object(gl, what, (unsigned)value); break;
  }
}

void gpu_gl_set(gpu_gl_visit *visit, gpu_gl_setting setting, unsigned what, double value) {
  double before = read_setting(visit, setting, what);
  if (setting == GPU_GL_TEXTURE) visit->texture_target = what;
  /* Binding a name to one index of that target changes it too, so it is always noted. */
  if (before == value && what != GL_TRANSFORM_FEEDBACK_BUFFER) return;
  visit->changes[visit->count++] = (struct gpu_gl_change){setting, what, before};
  write_setting(visit, setting, what, value);
}

void gpu_gl_set_plain_pixels(gpu_gl_visit *visit, bool inward) {
  /* ES has the first three for packing, and five for unpacking. */
  static const unsigned zeros[2][6] = {
      {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS, GL_PACK_IMAGE_HEIGHT,
       GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES},
      {GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_IMAGE_HEIGHT,
       GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES}};
  static const unsigned scales[] = {GL_RED_SCALE, GL_GREEN_SCALE, GL_BLUE_SCALE, GL_ALPHA_SCALE};
  static const unsigned shifts[] = {GL_RED_BIAS, GL_GREEN_BIAS, GL_BLUE_BIAS, GL_ALPHA_BIAS,
                                    GL_MAP_COLOR};
  const gpu_gl *gl = visit->gl;
  gpu_gl_set(visit, GPU_GL_STORE, inward ? GL_UNPACK_ALIGNMENT : GL_PACK_ALIGNMENT, 1);
  for (int i = 0; i < (!gl->es ? 6 : inward ? 5 : 3); i++)
    gpu_gl_set(visit, GPU_GL_STORE, zeros[inward][i], 0);
  for (size_t i = 0; !inward && i < GPU_COUNT(gl->flips); i++)
    if (gl->flips[i]) gpu_gl_set(visit, GPU_GL_STORE, gl->flips[i], 0);
  for (size_t i = 0; gl->legacy && i < GPU_COUNT(scales); i++)
    gpu_gl_set(visit, GPU_GL_TRANSFER, scales[i], 1);
  for (size_t i = 0; gl->legacy && i < GPU_COUNT(shifts); i++)
    gpu_gl_set(visit, GPU_GL_TRANSFER, shifts[i], 0);
}

void gpu_gl_restore(gpu_gl_visit *visit, int count) {
  while (visit->count > count) {
    const struct gpu_gl_change *change = &visit->changes[--visit->count];
    write_setting(visit, change->setting, change->what, change->before);
  }
}

unsigned gpu_gl_take_error(const gpu_gl_visit *visit) {
  unsigned first = visit->gl->glGetError();
  for (int i = 0; first && i < MOST_ERRORS; i++)
    if (!visit->gl->glGetError()) break;
  return first;
}

bool gpu_gl_check(const gpu_gl_visit *visit, const char *doing, gpu_error *error) {
  unsigned code = gpu_gl_take_error(visit);
  if (code == GL_OUT_OF_MEMORY)
    return gpu_fail(error, GPU_OUT_OF_MEMORY, "OpenGL has no memory for %s", doing);
  return code == 0 ||
         gpu_fail(error, GPU_DRIVER_ERROR, "%s gave OpenGL's error 0x%04X", doing, code);
}

void gpu_gl_begin(gpu_gl_visit *visit, const gpu_gl *gl) {
  visit->gl = gl;
  visit->count = visit->error_count = 0;
  for (unsigned code;
       visit->error_count < (int)GPU_COUNT(visit->errors) && (code = gl->glGetError());)
    visit->errors[visit->error_count++] = code;
}

/* An error cannot be looked at without taking it, nor set. So a call that has no other effect
 * raises it again. The few that no such call raises come back as GL_INVALID_OPERATION. */
static void raise_again(gpu_gl_visit *visit, unsigned code) {
  const gpu_gl *gl = visit->gl;
  unsigned empty = 0;
  int ignored[4];
  if (code == GL_INVALID_ENUM) {
    gl->glGetIntegerv(0, ignored);
  } else if (code == GL_INVALID_VALUE) {
    gl->glPixelStorei(GL_PACK_ALIGNMENT, 3);
  } else if (code == GL_INVALID_FRAMEBUFFER_OPERATION) {
    gl->glGenFramebuffers(1, &empty);
    gpu_gl_set(visit, GPU_GL_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER, empty);
    gl->glClear(GL_COLOR_BUFFER_BIT);
    gpu_gl_restore(visit, 0);
    gl->glDeleteFramebuffers(1, &empty);
  } else {
    gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_READ_BUFFER, 0);
    gl->glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, ignored);
    gpu_gl_restore(visit, 0);
  }
}

void gpu_gl_end(gpu_gl_visit *visit) {
  gpu_gl_restore(visit, 0);
  gpu_gl_take_error(visit);
  for (int i = 0; i < visit->error_count; i++) raise_again(visit, visit->errors[i]);
}
