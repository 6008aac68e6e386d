/* Memory, copies and fills. */
#include "backend/opencl/memory.h"

#include "backend/opencl/check.h"

/* NVIDIA's fill faults when it reaches past this byte of a buffer; its copy does not. */
#define FILL_LIMIT ((size_t)INT32_MAX)
#define TILE_SIZE ((size_t)32 << 20)

bool gpu_opencl_allocate(const gpu_device *device, void *stream, size_t bytes, void **handle,
                         void **mapped, gpu_error *error) {
  const gpu_opencl_device *own = gpu_opencl_of(device);
  /* Without ALLOC_HOST_PTR, PoCL takes the memory at first use, and aborts if there is none. */
  bool on_cpu = mapped || device->type == GPU_TYPE_CPU;
  uint64_t flags = CL_MEM_READ_WRITE | (on_cpu ? CL_MEM_ALLOC_HOST_PTR : 0);
  int32_t code = 0;
  *handle = own->cl.clCreateBuffer(own->context, flags, bytes, NULL, &code);
  if (code == 0) {
    /* A GPU's driver also waits for the first use, but it fails cleanly there. */
    if (mapped)
      *mapped = own->cl.clEnqueueMapBuffer(stream, *handle, true, CL_MAP_READ | CL_MAP_WRITE, 0,
                                           bytes, 0, NULL, NULL, &code);
    else if (!on_cpu)
      code = own->cl.clEnqueueFillBuffer(stream, *handle, "", 1, 0, 1, 0, NULL, NULL);
    if (code != 0) own->cl.clReleaseMemObject(*handle);
  }
  if (gpu_opencl_check(code, "allocating", error)) return true;
  if (code == CL_OUT_OF_RESOURCES) error->kind = GPU_OUT_OF_MEMORY;
  return false;
}

void gpu_opencl_release(const gpu_device *device, void *stream, void *handle, void *mapped) {
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  if (mapped && cl->clEnqueueUnmapMemObject(stream, handle, mapped, 0, NULL, NULL) == 0)
    cl->clFinish(stream);
  cl->clReleaseMemObject(handle);
}

bool gpu_opencl_slice(const gpu_device *device, gpu_memory memory, size_t bytes, void **handle,
                      gpu_error *error) {
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  /* A host's memory may be a sub-buffer, which cannot have one of its own. */
  void *parent = NULL;
  size_t start = 0;
  int32_t code = cl->clGetMemObjectInfo(memory.handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent,
                                        &parent, NULL);
  if (code == 0 && parent)
    code = cl->clGetMemObjectInfo(memory.handle, CL_MEM_OFFSET, sizeof start, &start, NULL);
  if (!gpu_opencl_check(code, "clGetMemObjectInfo", error)) return false;
  size_t region[2] = {start + memory.offset, bytes};
  *handle = cl->clCreateSubBuffer(parent ? parent : memory.handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  region, &code);
  return gpu_opencl_check(code, "clCreateSubBuffer", error);
}

bool gpu_opencl_upload(const gpu_device *device, void *stream, gpu_memory to, const void *from,
                       size_t bytes, gpu_error *error) {
  int32_t code = gpu_opencl_of(device)->cl.clEnqueueWriteBuffer(stream, to.handle, false, to.offset,
                                                                bytes, from, 0, NULL, NULL);
  return gpu_opencl_check(code, "clEnqueueWriteBuffer", error);
}

bool gpu_opencl_download(const gpu_device *device, void *stream, void *to, gpu_memory from,
                         size_t bytes, gpu_error *error) {
  int32_t code = gpu_opencl_of(device)->cl.clEnqueueReadBuffer(
      stream, from.handle, false, from.offset, bytes, to, 0, NULL, NULL);
  return gpu_opencl_check(code, "clEnqueueReadBuffer", error);
}

bool gpu_opencl_copy(const gpu_device *device, void *stream, gpu_memory to, gpu_memory from,
                     size_t bytes, gpu_error *error) {
  int32_t code = gpu_opencl_of(device)->cl.clEnqueueCopyBuffer(
      stream, from.handle, to.handle, from.offset, to.offset, bytes, 0, NULL, NULL);
  return gpu_opencl_check(code, "clEnqueueCopyBuffer", error);
}

bool gpu_opencl_fill(const gpu_device *device, void *stream, gpu_memory to, const void *pattern,
                     size_t pattern_size, size_t bytes, gpu_error *error) {
  const gpu_opencl_functions *cl = &gpu_opencl_of(device)->cl;
  if (to.offset + bytes <= FILL_LIMIT) {
    int32_t code = cl->clEnqueueFillBuffer(stream, to.handle, pattern, pattern_size, to.offset,
                                           bytes, 0, NULL, NULL);
    return gpu_opencl_check(code, "clEnqueueFillBuffer", error);
  }
  gpu_memory tile = {NULL, 0};
  size_t size = bytes < TILE_SIZE ? bytes : TILE_SIZE;
  if (!gpu_opencl_allocate(device, stream, size, &tile.handle, NULL, error)) return false;
  bool ok = gpu_opencl_fill(device, stream, tile, pattern, pattern_size, size, error);
  for (size_t done = 0; ok && done < bytes; done += size)
    ok = gpu_opencl_copy(device, stream, (gpu_memory){to.handle, to.offset + done}, tile,
                         bytes - done < size ? bytes - done : size, error);
  cl->clReleaseMemObject(tile.handle);
  return ok;
}
