#include "backend/gl/pixels.h"

#include "backend/gl/capture.h"

#include <string.h>

static bool move_buffer(gpu_gl_visit *visit, const gpu_gl_object *buffer, unsigned stage,
                        size_t bytes, bool inward, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  int mapped = 0, access = 0;
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_READ_BUFFER, inward ? stage : buffer->name);
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_WRITE_BUFFER, inward ? buffer->name : stage);
  unsigned hosts = inward ? GL_COPY_WRITE_BUFFER : GL_COPY_READ_BUFFER;
  gl->glGetBufferParameteriv(hosts, GL_BUFFER_MAPPED, &mapped);
  gl->glGetBufferParameteriv(hosts, GL_BUFFER_ACCESS_FLAGS, &access);
  if (mapped && !(access & GL_MAP_PERSISTENT_BIT))
    return gpu_fail(error, GPU_NOT_ALLOWED, "OpenGL's buffer %u is mapped; unmap it first",
                    buffer->name);
  gl->glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, (ptrdiff_t)bytes);
  return gpu_gl_check(visit, "copying a buffer", error);
}

/* ES reads only from a framebuffer, and there only four channels or a form of the driver's choice.
 * False where that does not do, as for a texture that cannot be drawn to. */
static bool read_framebuffer(gpu_gl_visit *visit, const gpu_gl_object *texture) {
  const gpu_gl *gl = visit->gl;
  const size_t *size = texture->format.size;
  unsigned framebuffer = 0;
  int before = visit->count;
  /* A driver may clamp what it reads to 0..1, though the texture is signed. */
  bool read = texture->integers || gpu_type_blends(texture->format.type);
  gl->glGenFramebuffers(1, &framebuffer);
  gpu_gl_set(visit, GPU_GL_FRAMEBUFFER, GL_READ_FRAMEBUFFER, framebuffer);
  for (size_t layer = 0; read && layer < size[2]; layer++) {
    gpu_gl_attach(gl, texture, layer);
    unsigned format = gpu_gl_pixel_format(texture), type = gpu_gl_pixel_type(texture);
    read = gl->glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE &&
           ((format == GL_RGBA && (type == GL_UNSIGNED_BYTE || type == GL_FLOAT)) ||
            (gpu_gl_integer(gl, GL_IMPLEMENTATION_COLOR_READ_FORMAT) == (int)format &&
             gpu_gl_integer(gl, GL_IMPLEMENTATION_COLOR_READ_TYPE) == (int)type));
    if (read)
      gl->glReadPixels(0, 0, (int)size[0], (int)size[1], format, type,
                       (void *)(texture->bytes / size[2] * layer));
  }
  gpu_gl_restore(visit, before);
  gl->glDeleteFramebuffers(1, &framebuffer);
  return gpu_gl_take_error(visit) == 0 && read;
}

/* The pixels are at `memory`, or with a `stage` at the start of that. */
static bool move_texture(gpu_gl_visit *visit, const gpu_gl_object *texture, unsigned stage,
                         void *memory, bool inward, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  const size_t *size = texture->format.size;
  unsigned format = gpu_gl_pixel_format(texture), type = gpu_gl_pixel_type(texture);
  gpu_gl_set_plain_pixels(visit, inward);
  gpu_gl_set(visit, GPU_GL_BUFFER, inward ? GL_PIXEL_UNPACK_BUFFER : GL_PIXEL_PACK_BUFFER, stage);
  if (inward && texture->format.dimensions == 2)
    gl->glTexSubImage2D(texture->target, 0, 0, 0, (int)size[0], (int)size[1], format, type, memory);
  else if (inward)
    gl->glTexSubImage3D(texture->target, 0, 0, 0, 0, (int)size[0], (int)size[1], (int)size[2],
                        format, type, memory);
  else if (!gl->es)
    gl->glGetTexImage(texture->target, 0, format, type, memory);
  else if (!read_framebuffer(visit, texture))
    return gpu_gl_capture(visit, texture, stage, error);
  return gpu_gl_check(visit, "copying a texture", error);
}

bool gpu_gl_move(gpu_gl_visit *visit, const gpu_gl_object *object, unsigned stage, size_t bytes,
                 bool inward, gpu_error *error) {
  int before = visit->count;
  bool moved = object->target ? move_texture(visit, object, stage, NULL, inward, error)
                              : move_buffer(visit, object, stage, bytes, inward, error);
  gpu_gl_restore(visit, before);
  return moved;
}

bool gpu_gl_move_memory(gpu_gl_visit *visit, const gpu_gl_object *object, unsigned stage,
                        void *memory, size_t bytes, bool inward, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  if (!gpu_gl_needs_stage(gl, object, inward))
    return move_texture(visit, object, 0, memory, inward, error);
  if (!inward && !gpu_gl_move(visit, object, stage, bytes, false, error)) return false;
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_WRITE_BUFFER, stage);
  if (inward) {
    gl->glBufferSubData(GL_COPY_WRITE_BUFFER, 0, (ptrdiff_t)bytes, memory);
    return gpu_gl_move(visit, object, stage, bytes, true, error);
  }
  const void *mapped =
      gl->glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, (ptrdiff_t)bytes, GL_MAP_READ_BIT);
  if (mapped) memcpy(memory, mapped, bytes);
  bool whole = mapped && gl->glUnmapBuffer(GL_COPY_WRITE_BUFFER);
  return gpu_gl_check(visit, "reading a buffer", error) &&
         (whole ||
          gpu_fail(error, GPU_DRIVER_ERROR, "OpenGL lost a buffer's contents while it was read"));
}
