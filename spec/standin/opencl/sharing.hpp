// cl_khr_gl_sharing for buffers, over whichever OpenGL context is current. Acquiring copies the
// buffer into the device's memory, and releasing copies it back.
#pragma once

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstring>
#include <map>
#include <vector>

namespace sharing {

inline cl_icd_dispatch inner;
inline std::map<cl_context, std::vector<cl_context_properties>> properties;
inline std::map<cl_mem, std::pair<cl_GLuint, size_t>> buffers;

template <class Result = void, class... Arguments>
Result gl(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen("libOpenGL.so.0", RTLD_NOW), name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// Runs `body` with the buffer bound to the target that it is given.
template <class Body> void with_bound(cl_GLuint buffer, Body body) {
  constexpr unsigned copy_write_buffer = 0x8F37;
  int saved = 0;
  gl("glGetIntegerv", copy_write_buffer, &saved);
  gl("glBindBuffer", copy_write_buffer, buffer);
  body(copy_write_buffer);
  gl("glBindBuffer", copy_write_buffer, saved);
}

inline cl_int about_device(cl_device_id device, cl_device_info name, size_t room, void *to,
                           size_t *size) {
  constexpr char extensions[] = "cl_khr_fp64 cl_khr_gl_sharing";
  if (name != CL_DEVICE_EXTENSIONS) return inner.clGetDeviceInfo(device, name, room, to, size);
  if (size) *size = sizeof extensions;
  if (to && room >= sizeof extensions) std::memcpy(to, extensions, sizeof extensions);
  return CL_SUCCESS;
}

inline cl_context
make_context(const cl_context_properties *given, cl_uint count, const cl_device_id *devices,
             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user,
             cl_int *status) {
  cl_context made = inner.clCreateContext(nullptr, count, devices, notify, user, status);
  properties[made].clear();
  for (; given && *given; given += 2)
    properties[made].insert(properties[made].end(), given, given + 2);
  return made;
}

inline cl_int about_context(cl_context context, cl_context_info name, size_t room, void *to,
                            size_t *size) {
  if (name != CL_CONTEXT_PROPERTIES) return inner.clGetContextInfo(context, name, room, to, size);
  size_t bytes = properties[context].size() * sizeof(cl_context_properties);
  if (size) *size = bytes;
  if (to && room >= bytes) std::memcpy(to, properties[context].data(), bytes);
  return CL_SUCCESS;
}

inline cl_mem from_buffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                          cl_int *status) {
  constexpr unsigned buffer_size = 0x8764;
  if (properties[context].empty() || properties[context][0] != CL_GL_CONTEXT_KHR) std::abort();
  int size = 0;
  with_bound(buffer,
             [&](unsigned target) { gl("glGetBufferParameteriv", target, buffer_size, &size); });
  cl_mem made = inner.clCreateBuffer(context, flags, size, nullptr, status);
  buffers[made] = {buffer, size};
  return made;
}

template <bool acquires>
cl_int exchange(cl_command_queue queue, cl_uint, const cl_mem *memory, cl_uint, const cl_event *,
                cl_event *) {
  constexpr unsigned read_and_write = 3;
  size_t size = buffers.at(*memory).second;
  cl_int status = CL_SUCCESS;
  with_bound(buffers.at(*memory).first, [&](unsigned target) {
    void *bytes = gl<void *>("glMapBufferRange", target, size_t(0), size, read_and_write);
    status =
        acquires
            ? inner.clEnqueueWriteBuffer(queue, *memory, true, 0, size, bytes, 0, nullptr, nullptr)
            : inner.clEnqueueReadBuffer(queue, *memory, true, 0, size, bytes, 0, nullptr, nullptr);
    gl("glUnmapBuffer", target);
  });
  return status;
}

inline void add_to(cl_icd_dispatch &table) {
  inner = table;
  table.clGetDeviceInfo = about_device;
  table.clCreateContext = make_context;
  table.clGetContextInfo = about_context;
  table.clCreateFromGLBuffer = from_buffer;
  table.clEnqueueAcquireGLObjects = exchange<true>;
  table.clEnqueueReleaseGLObjects = exchange<false>;
}

} // namespace sharing
