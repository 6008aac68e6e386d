#include "backend/gl/objects.h"

#include <string.h>

#define LONGEST_SIDE (1 << 17)

/* The channels that can be shared. A texture of halves takes floats too, so halves come first. */
static const struct kind {
  unsigned component, pixel;
  gpu_type type;
} kinds[] = {{GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_BYTE, GPU_U8},
             {GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_SHORT, GPU_U16},
             {GL_FLOAT, GL_HALF_FLOAT, GPU_F16},
             {GL_FLOAT, GL_FLOAT, GPU_F32},
             {GL_SIGNED_NORMALIZED, GL_BYTE, GPU_I8},
             {GL_SIGNED_NORMALIZED, GL_SHORT, GPU_I16},
             {GL_UNSIGNED_INT, GL_UNSIGNED_BYTE, GPU_U8},
             {GL_UNSIGNED_INT, GL_UNSIGNED_SHORT, GPU_U16},
             {GL_UNSIGNED_INT, GL_UNSIGNED_INT, GPU_U32},
             {GL_INT, GL_BYTE, GPU_I8},
             {GL_INT, GL_SHORT, GPU_I16},
             {GL_INT, GL_INT, GPU_I32}};

static void set_kind(gpu_gl_object *texture, const struct kind *kind) {
  texture->format.type = kind->type;
  texture->integers = kind->component == GL_INT || kind->component == GL_UNSIGNED_INT;
}

unsigned gpu_gl_pixel_format(const gpu_gl_object *texture) {
  static const unsigned formats[2][4] = {
      {GL_RED, GL_RG, GL_RGB, GL_RGBA},
      {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER, GL_RGBA_INTEGER}};
  return formats[texture->integers][texture->format.channels - 1];
}

unsigned gpu_gl_pixel_type(const gpu_gl_object *texture) {
  const struct kind *kind = kinds;
  while (kind->type != texture->format.type) kind++;
  return kind->pixel;
}

void gpu_gl_attach(const gpu_gl *gl, const gpu_gl_object *texture, size_t layer) {
  if (texture->format.dimensions == 2)
    gl->glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture->target,
                               texture->name, 0);
  else
    gl->glFramebufferTextureLayer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture->name, 0,
                                  (int)layer);
}

bool gpu_gl_same_object(const gpu_gl_object *a, const gpu_gl_object *b) {
  return a->name == b->name && a->target == b->target && a->bytes == b->bytes &&
         a->format.type == b->format.type && a->format.channels == b->format.channels &&
         memcmp(a->format.size, b->format.size, sizeof a->format.size) == 0;
}

bool gpu_gl_find_buffer(gpu_gl_visit *visit, unsigned name, gpu_gl_object *buffer,
                        gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  if (!gl->glIsBuffer(name))
    return gpu_fail(error, GPU_NOT_ALLOWED, "this OpenGL context has no buffer named %u", name);
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_READ_BUFFER, name);
  int64_t size = 0;
  int narrow = 0;
  if (gl->es || gl->version >= 32)
    gl->glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
  else
    gl->glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &narrow);
  *buffer = (gpu_gl_object){.name = name, .bytes = (size_t)(size + narrow)};
  return gpu_gl_check(visit, "asking about a buffer", error);
}

static int about(const gpu_gl_visit *visit, unsigned what) {
  int value = 0;
  visit->gl->glGetTexLevelParameteriv(visit->texture_target, 0, what, &value);
  return value;
}

/* False for a format that cannot be shared. */
static bool ask_format(const gpu_gl_visit *visit, gpu_gl_object *texture) {
  static const unsigned sizes[] = {GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH};
  static const unsigned widths[] = {GL_TEXTURE_RED_SIZE, GL_TEXTURE_GREEN_SIZE,
                                    GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_ALPHA_SIZE};
  for (int d = 0; d < (texture->format.dimensions == 3 ? 3 : 2); d++)
    texture->format.size[d] = (size_t)about(visit, sizes[d]);
  int bits = about(visit, widths[0]), internal = about(visit, GL_TEXTURE_INTERNAL_FORMAT);
  for (int channel = 0; channel < 4; channel++) {
    int own = about(visit, widths[channel]);
    if (own != 0 && (own != bits || texture->format.channels++ != channel)) return false;
  }
  texture->srgb = internal == GL_SRGB || internal == GL_SRGB8 || internal == GL_SRGB_ALPHA ||
                  internal == GL_SRGB8_ALPHA8;
  unsigned component = (unsigned)about(visit, GL_TEXTURE_RED_TYPE);
  for (const struct kind *kind = kinds; kind < kinds + GPU_COUNT(kinds); kind++) {
    if (kind->component != component || 8 * gpu_type_sizes[kind->type] != bits) continue;
    set_kind(texture, kind);
    return !about(visit, GL_TEXTURE_COMPRESSED);
  }
  return false;
}

/* Whether the texture takes no pixels at all at this corner, which changes nothing. */
static bool takes_nothing_at(const gpu_gl_visit *visit, const gpu_gl_object *texture,
                             const int corner[3]) {
  static const char none[16];
  unsigned format = gpu_gl_pixel_format(texture), type = gpu_gl_pixel_type(texture);
  if (texture->format.dimensions == 2)
    visit->gl->glTexSubImage2D(texture->target, 0, corner[0], corner[1], 0, 0, format, type, none);
  else
    visit->gl->glTexSubImage3D(texture->target, 0, corner[0], corner[1], corner[2], 0, 0, 0, format,
                               type, none);
  return gpu_gl_take_error(visit) == 0;
}

static bool is_srgb(gpu_gl_visit *visit, const gpu_gl_object *texture) {
  const gpu_gl *gl = visit->gl;
  unsigned framebuffer = 0;
  int before = visit->count, encoding = 0;
  gl->glGenFramebuffers(1, &framebuffer);
  gpu_gl_set(visit, GPU_GL_FRAMEBUFFER, GL_READ_FRAMEBUFFER, framebuffer);
  gpu_gl_attach(gl, texture, 0);
  gl->glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                            GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING, &encoding);
  gpu_gl_restore(visit, before);
  gl->glDeleteFramebuffers(1, &framebuffer);
  return gpu_gl_take_error(visit) == 0 && encoding == GL_SRGB;
}

/* ES 3.0 cannot be asked about a level. But it takes only pixels of the texture's own format, and
 * only inside the texture. */
static bool try_format(gpu_gl_visit *visit, gpu_gl_object *texture) {
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_PIXEL_UNPACK_BUFFER, 0);
  bool found = false;
  for (size_t i = 0; !found && i < 4 * GPU_COUNT(kinds); i++) {
    set_kind(texture, &kinds[i / 4]);
    texture->format.channels = 4 - (int)(i % 4);
    found = takes_nothing_at(visit, texture, (int[3]){0});
  }
  for (int d = 0; found && d < texture->format.dimensions; d++) {
    int corner[3] = {0};
    for (int step = LONGEST_SIDE; step > 0; step /= 2) {
      corner[d] += step;
      if (!takes_nothing_at(visit, texture, corner)) corner[d] -= step;
    }
    texture->format.size[d] = (size_t)corner[d];
  }
  texture->srgb = found && texture->format.type == GPU_U8 && is_srgb(visit, texture);
  return found;
}

/* Before OpenGL 4.5, only binding a texture shows its target. */
static unsigned bind_texture(gpu_gl_visit *visit, unsigned name, unsigned wanted) {
  static const unsigned targets[] = {GL_TEXTURE_2D, GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY,
                                     GL_TEXTURE_RECTANGLE};
  for (size_t i = 0; i < GPU_COUNT(targets) - visit->gl->es; i++) {
    if (wanted && wanted != targets[i]) continue;
    gpu_gl_set(visit, GPU_GL_TEXTURE, targets[i], name);
    if (gpu_gl_take_error(visit) == 0) return targets[i];
  }
  return 0;
}

bool gpu_gl_find_texture(gpu_gl_visit *visit, unsigned name, unsigned target,
                         gpu_gl_object *texture, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  if (!gl->glIsTexture(name))
    return gpu_fail(error, GPU_NOT_ALLOWED, "this OpenGL context has no texture named %u", name);
  target = bind_texture(visit, name, target);
  if (!target)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "OpenGL's texture %u is not a 2D, a rectangle, a 2D array or a 3D texture",
                    name);
  int dimensions = target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY ? 3 : 2, immutable = 0;
  *texture = (gpu_gl_object){name, target, .format = {.dimensions = dimensions, .size = {1, 1, 1}}};
  bool asks = !gl->es || gl->version >= 31;
  bool known = asks ? ask_format(visit, texture) : try_format(visit, texture);
  if (gl->has_labels) gl->glGetTexParameteriv(target, GL_TEXTURE_IMMUTABLE_FORMAT, &immutable);
  texture->immutable = immutable;
  texture->bytes = gpu_image_bytes(&texture->format);
  if (!gpu_gl_check(visit, "asking about a texture", error)) return false;
  if (known ? texture->bytes == 0 : texture->format.size[0] == 0)
    return gpu_fail(
        error, GPU_NOT_ALLOWED,
        "OpenGL's texture %u has no pixels yet; give it a size with glTexImage or glTexStorage",
        name);
  if (known) return true;
  gpu_error_set(error, GPU_NOT_SUPPORTED, "OpenGL's texture %u has ", name);
  if (asks)
    gpu_append(error->text, sizeof error->text, "the format 0x%04X",
               (unsigned)about(visit, GL_TEXTURE_INTERNAL_FORMAT));
  else
    gpu_append(error->text, sizeof error->text, "no pixels, or another format");
  gpu_append(error->text, sizeof error->text,
             "; those that can be shared have R, RG, RGB or RGBA with 8, 16 or 32 bits each");
  return false;
}

unsigned gpu_gl_make_buffer(gpu_gl_visit *visit, size_t bytes, gpu_error *error) {
  const gpu_gl *gl = visit->gl;
  unsigned name = 0;
  int before = visit->count;
  gl->glGenBuffers(1, &name);
  gpu_gl_set(visit, GPU_GL_BUFFER, GL_COPY_WRITE_BUFFER, name);
  gl->glBufferData(GL_COPY_WRITE_BUFFER, (ptrdiff_t)bytes, NULL, GL_STREAM_COPY);
  gpu_gl_restore(visit, before);
  if (gpu_gl_check(visit, "a buffer to copy through", error)) return name;
  gl->glDeleteBuffers(1, &name);
  return 0;
}
