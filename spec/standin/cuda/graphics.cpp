// Sharing with OpenGL, over whichever context is current. Mapping copies the object into device
// memory, and unmapping copies it back. As on a card, a texture must keep the storage that it had
// when it was registered: with other storage, the copies go to the old one, which nobody sees.
#include "driver.hpp"

#include <dlfcn.h>

#if __has_include(<GL/gl.h>)
#define GL_GLEXT_PROTOTYPES
#include <cudaGL.h>

struct CUgraphicsResource_st {
  GLuint name = 0;
  size_t bytes = 0;
  CUdeviceptr memory = 0;
  CUarray array = nullptr;
  GLenum format = 0, type = 0;
  std::string label; // tells its texture from a later one of the same name
  bool mapped = false;
};

namespace {

void *find_function(const char *name) {
  void *library = dlopen("libOpenGL.so.0", RTLD_NOW | RTLD_NODELETE);
  return library ? dlsym(library, name) : nullptr;
}

#define GL(name) reinterpret_cast<decltype(&(name))>(find_function(#name))

// The driver owns them, also those whose context was destroyed before they were unregistered.
auto &resources = *new std::map<CUgraphicsResource, std::unique_ptr<CUgraphicsResource_st>>;

CUgraphicsResource keep(const CUgraphicsResource_st &made) {
  std::lock_guard lock(driver().mutex);
  auto *resource = new CUgraphicsResource_st(made);
  resources[resource].reset(resource);
  return resource;
}

CUresult admit(const char *name) {
  Call call(name, Needs::healthy_context, true);
  if (call.refusal != CUDA_SUCCESS) return call.refusal;
  bool draws = setting("STANDIN_CUDA_DRAWS", 0) && find_function("glGetString") &&
               GL(glGetString)(GL_VERSION);
  return draws ? CUDA_SUCCESS : CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
}

GLint about(GLuint texture, GLenum what) {
  GLint value = 0;
  GL(glGetTextureLevelParameteriv)(texture, 0, what, &value);
  return value;
}

std::string label_of(GLuint texture) {
  char label[256] = "";
  GL(glGetObjectLabel)(GL_TEXTURE, texture, sizeof label, nullptr, label);
  return label;
}

// A driver's own copy depends on none of the context's settings.
class PlainPixels {
public:
  PlainPixels() {
    for (auto [name, plain] : settings) {
      GL(glGetIntegerv)(name, &saved[name]);
      set(name, plain);
    }
  }
  ~PlainPixels() {
    for (auto [name, value] : saved) set(name, value);
  }

private:
  static void set(GLenum name, GLint value) {
    if (name == GL_PIXEL_PACK_BUFFER_BINDING) return GL(glBindBuffer)(GL_PIXEL_PACK_BUFFER, value);
    if (name == GL_PIXEL_UNPACK_BUFFER_BINDING)
      return GL(glBindBuffer)(GL_PIXEL_UNPACK_BUFFER, value);
    GL(glPixelStorei)(name, value);
  }

  std::map<GLenum, GLint> saved, settings{{GL_PIXEL_PACK_BUFFER_BINDING, 0},
                                          {GL_PIXEL_UNPACK_BUFFER_BINDING, 0},
                                          {GL_PACK_ALIGNMENT, 1},
                                          {GL_UNPACK_ALIGNMENT, 1},
                                          {GL_PACK_ROW_LENGTH, 0},
                                          {GL_UNPACK_ROW_LENGTH, 0},
                                          {GL_PACK_SKIP_ROWS, 0},
                                          {GL_UNPACK_SKIP_ROWS, 0},
                                          {GL_PACK_SKIP_PIXELS, 0},
                                          {GL_UNPACK_SKIP_PIXELS, 0},
                                          {GL_PACK_SWAP_BYTES, 0},
                                          {GL_UNPACK_SWAP_BYTES, 0}};
};

void exchange(const CUgraphicsResource_st &resource, void *bytes, bool to_gl) {
  if (!resource.array) {
    GLint saved = 0;
    GL(glGetIntegerv)(GL_COPY_WRITE_BUFFER_BINDING, &saved);
    GL(glBindBuffer)(GL_COPY_WRITE_BUFFER, resource.name);
    auto size = GLsizeiptr(resource.bytes);
    void *mapped =
        GL(glMapBufferRange)(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
    std::char_traits<char>::copy(static_cast<char *>(to_gl ? mapped : bytes),
                                 static_cast<char *>(to_gl ? bytes : mapped), size);
    GL(glUnmapBuffer)(GL_COPY_WRITE_BUFFER);
    GL(glBindBuffer)(GL_COPY_WRITE_BUFFER, saved);
  } else if (GL(glIsTexture)(resource.name) && label_of(resource.name) == resource.label) {
    PlainPixels plain;
    auto [width, height, depth] = resource.array->picture.size;
    if (to_gl) GL(glTextureSubImage2D)
    (resource.name, 0, 0, 0, width, height, resource.format, resource.type, bytes);
    else GL(glGetTextureImage)(resource.name, 0, resource.format, resource.type,
                               GLsizei(resource.bytes), bytes);
  }
}

CUresult change(CUgraphicsResource resource, CUstream stream, bool maps) {
  if (resource->mapped == maps) return maps ? CUDA_ERROR_ALREADY_MAPPED : CUDA_ERROR_NOT_MAPPED;
  CUresult result = cuStreamSynchronize(stream);
  if (result != CUDA_SUCCESS) return result;
  std::lock_guard lock(driver().mutex);
  exchange(*resource, find_allocation(resource->memory, resource->bytes)->range.host, !maps);
  resource->mapped = maps;
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource *resource, GLuint buffer, unsigned) {
  CUresult result = admit(__func__);
  if (result != CUDA_SUCCESS) return result;
  CUgraphicsResource_st made;
  GLint saved = 0, size = 0;
  GL(glGetIntegerv)(GL_COPY_WRITE_BUFFER_BINDING, &saved);
  GL(glBindBuffer)(GL_COPY_WRITE_BUFFER, buffer);
  GL(glGetBufferParameteriv)(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
  GL(glBindBuffer)(GL_COPY_WRITE_BUFFER, saved);
  made.name = buffer;
  made.bytes = size;
  result = cuMemAlloc(&made.memory, made.bytes);
  if (result == CUDA_SUCCESS) *resource = keep(made);
  return result;
}

// Of a card's formats it takes two, on desktop OpenGL.
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource *resource, GLuint image, GLenum target,
                                   unsigned) {
  CUresult result = admit(__func__);
  if (result != CUDA_SUCCESS) return result;
  std::string version = reinterpret_cast<const char *>(GL(glGetString)(GL_VERSION));
  if (target != GL_TEXTURE_2D || version.starts_with("OpenGL ES")) return CUDA_ERROR_INVALID_VALUE;
  GLint format = about(image, GL_TEXTURE_INTERNAL_FORMAT);
  if (format != GL_RGBA8 && format != GL_R32F) return CUDA_ERROR_INVALID_VALUE;
  bool floats = format == GL_R32F;
  CUDA_ARRAY3D_DESCRIPTOR array{size_t(about(image, GL_TEXTURE_WIDTH)),
                                size_t(about(image, GL_TEXTURE_HEIGHT)),
                                0,
                                floats ? CU_AD_FORMAT_FLOAT : CU_AD_FORMAT_UNSIGNED_INT8,
                                floats ? 1U : 4U,
                                0};
  CUgraphicsResource_st made{image,
                             array.Width * array.Height * 4,
                             0,
                             nullptr,
                             GLenum(floats ? GL_RED : GL_RGBA),
                             GLenum(floats ? GL_FLOAT : GL_UNSIGNED_BYTE),
                             label_of(image)};
  result = cuArray3DCreate(&made.array, &array);
  if (result != CUDA_SUCCESS) return result;
  made.memory = made.array->picture.texels;
  *resource = keep(made);
  return CUDA_SUCCESS;
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  std::unique_lock lock(driver().mutex);
  auto owner = resources.extract(resource);
  lock.unlock();
  if (!owner) return CUDA_ERROR_INVALID_HANDLE;
  return resource->array ? cuArrayDestroy(resource->array) : cuMemFree(resource->memory);
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource *list, CUstream stream) {
  CUresult result = count == 1 ? admit(__func__) : CUDA_ERROR_NOT_SUPPORTED;
  return result == CUDA_SUCCESS ? change(*list, stream, true) : result;
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource *list, CUstream stream) {
  return count == 1 ? change(*list, stream, false) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGraphicsResourceGetMappedPointer(CUdeviceptr *address, size_t *bytes,
                                            CUgraphicsResource resource) {
  *address = resource->memory;
  *bytes = resource->bytes;
  return !resource->mapped ? CUDA_ERROR_NOT_MAPPED
         : resource->array ? CUDA_ERROR_NOT_MAPPED_AS_POINTER
                           : CUDA_SUCCESS;
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray *array, CUgraphicsResource resource, unsigned,
                                             unsigned) {
  *array = resource->array;
  return !resource->mapped  ? CUDA_ERROR_NOT_MAPPED
         : !resource->array ? CUDA_ERROR_NOT_MAPPED_AS_ARRAY
                            : CUDA_SUCCESS;
}

#endif
