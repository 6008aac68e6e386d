// HIP's arrays, texture objects and sharing with OpenGL, forwarded to the CUDA driver.
#include "forward.hpp"

#include <map>

namespace {

#define FORMAT(name)                                                                               \
  { HIP_AD_FORMAT_##name, CU_AD_FORMAT_##name }
#define MODE(name)                                                                                 \
  { HIP_TR_ADDRESS_MODE_##name, CU_TR_ADDRESS_MODE_##name }

CUDA_RESOURCE_DESC over(hipArray_t array) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  resource.res.array.hArray = CUarray(array);
  return resource;
}

hipError_t copy_array(const hipArray *array, bool inward, const void *memory, size_t pitch,
                      hipExtent bytes, hipMemcpyKind kind, hipStream_t stream) {
  if (kind != hipMemcpyDeviceToDevice) return hipErrorNotSupported;
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = inward ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY;
  copy.dstMemoryType = inward ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
  (inward ? copy.dstArray : copy.srcArray) = CUarray(array);
  (inward ? copy.srcDevice : copy.dstDevice) = CUdeviceptr(memory);
  (inward ? copy.srcPitch : copy.dstPitch) = pitch;
  (inward ? copy.srcHeight : copy.dstHeight) = copy.Height = bytes.height;
  copy.WidthInBytes = bytes.width;
  copy.Depth = bytes.depth;
  FORWARD(cuMemcpy3DAsync(&copy, CUstream(stream)));
}

} // namespace

hipError_t hipArray3DCreate(hipArray **array, const HIP_ARRAY3D_DESCRIPTOR *given) {
  const std::map<hipArray_Format, CUarray_format> formats{
      FORMAT(UNSIGNED_INT8), FORMAT(UNSIGNED_INT16), FORMAT(UNSIGNED_INT32), FORMAT(SIGNED_INT8),
      FORMAT(SIGNED_INT16),  FORMAT(SIGNED_INT32),   FORMAT(HALF),           FORMAT(FLOAT)};
  CUDA_ARRAY3D_DESCRIPTOR wanted{
      given->Width,       given->Height,
      given->Depth,       formats.at(given->Format),
      given->NumChannels, given->Flags & hipArraySurfaceLoadStore ? CUDA_ARRAY3D_SURFACE_LDST : 0U};
  FORWARD(cuArray3DCreate(reinterpret_cast<CUarray *>(array), &wanted));
}

hipError_t hipArrayDestroy(hipArray *array) {
  FORWARD(cuArrayDestroy(CUarray(array)));
}

hipError_t hipTexObjectCreate(hipTextureObject_t *object, const HIP_RESOURCE_DESC *given,
                              const HIP_TEXTURE_DESC *how, const HIP_RESOURCE_VIEW_DESC *view) {
  if (view || given->resType != HIP_RESOURCE_TYPE_ARRAY) return hipErrorNotSupported;
  const std::map<HIPaddress_mode, CUaddress_mode> modes{MODE(WRAP), MODE(CLAMP), MODE(MIRROR),
                                                        MODE(BORDER)};
  CUDA_RESOURCE_DESC resource = over(given->res.array.hArray);
  CUDA_TEXTURE_DESC sampling{};
  for (int d = 0; d < 3; d++) sampling.addressMode[d] = modes.at(how->addressMode[d]);
  sampling.filterMode = how->filterMode == HIP_TR_FILTER_MODE_LINEAR ? CU_TR_FILTER_MODE_LINEAR
                                                                     : CU_TR_FILTER_MODE_POINT;
  sampling.flags =
      (how->flags & HIP_TRSF_READ_AS_INTEGER ? CU_TRSF_READ_AS_INTEGER : 0) |
      (how->flags & HIP_TRSF_NORMALIZED_COORDINATES ? CU_TRSF_NORMALIZED_COORDINATES : 0);
  FORWARD(
      cuTexObjectCreate(reinterpret_cast<CUtexObject *>(object), &resource, &sampling, nullptr));
}

hipError_t hipTexObjectDestroy(hipTextureObject_t object) {
  FORWARD(cuTexObjectDestroy(CUtexObject(object)));
}

hipError_t hipCreateSurfaceObject(hipSurfaceObject_t *object, const hipResourceDesc *given) {
  if (given->resType != hipResourceTypeArray) return hipErrorNotSupported;
  CUDA_RESOURCE_DESC resource = over(given->res.array.array);
  FORWARD(cuSurfObjectCreate(reinterpret_cast<CUsurfObject *>(object), &resource));
}

hipError_t hipDestroySurfaceObject(hipSurfaceObject_t object) {
  FORWARD(cuSurfObjectDestroy(CUsurfObject(object)));
}

hipError_t hipMemcpy2DToArrayAsync(hipArray *to, size_t x, size_t y, const void *from, size_t pitch,
                                   size_t width, size_t height, hipMemcpyKind kind,
                                   hipStream_t stream) {
  return x || y ? hipErrorNotSupported
                : copy_array(to, true, from, pitch, {width, height, 1}, kind, stream);
}

hipError_t hipMemcpy2DFromArrayAsync(void *to, size_t pitch, hipArray_const_t from, size_t x,
                                     size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                     hipStream_t stream) {
  return x || y ? hipErrorNotSupported
                : copy_array(from, false, to, pitch, {width, height, 1}, kind, stream);
}

// Only whole, dense rows, so that the pitch gives their bytes.
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream) {
  bool inward = copy->dstArray != nullptr;
  const hipPitchedPtr &dense = inward ? copy->srcPtr : copy->dstPtr;
  if (dense.xsize != copy->extent.width || dense.ysize != copy->extent.height)
    return hipErrorNotSupported;
  return copy_array(inward ? copy->dstArray : copy->srcArray, inward, dense.ptr, dense.pitch,
                    {dense.pitch, dense.ysize, copy->extent.depth}, copy->kind, stream);
}

#if __has_include(<GL/gl.h>)
#include <cudaGL.h>

namespace {

bool has_met_gl = false; // AMD's runtime connects to OpenGL when it is asked for the devices

CUgraphicsResource *unwrap(hipGraphicsResource_t *resource) {
  return reinterpret_cast<CUgraphicsResource *>(resource);
}

} // namespace

hipError_t hipGLGetDevices(unsigned *count, int *devices, unsigned room, hipGLDeviceList) {
  if (room == 0) return hipErrorInvalidValue;
  has_met_gl = true;
  *count = 1;
  devices[0] = 0;
  return hipSuccess;
}

hipError_t hipGraphicsGLRegisterBuffer(hipGraphicsResource **resource, GLuint buffer,
                                       unsigned flags) {
  if (!has_met_gl || flags) return hipErrorUnknown;
  FORWARD(cuGraphicsGLRegisterBuffer(unwrap(resource), buffer, 0));
}

hipError_t hipGraphicsGLRegisterImage(hipGraphicsResource **resource, GLuint image, GLenum target,
                                      unsigned flags) {
  if (!has_met_gl || flags) return hipErrorUnknown;
  FORWARD(cuGraphicsGLRegisterImage(unwrap(resource), image, target, 0));
}

hipError_t hipGraphicsUnregisterResource(hipGraphicsResource_t resource) {
  FORWARD(cuGraphicsUnregisterResource(*unwrap(&resource)));
}

hipError_t hipGraphicsMapResources(int count, hipGraphicsResource_t *resources,
                                   hipStream_t stream) {
  FORWARD(cuGraphicsMapResources(count, unwrap(resources), CUstream(stream)));
}

hipError_t hipGraphicsUnmapResources(int count, hipGraphicsResource_t *resources,
                                     hipStream_t stream) {
  FORWARD(cuGraphicsUnmapResources(count, unwrap(resources), CUstream(stream)));
}

hipError_t hipGraphicsResourceGetMappedPointer(void **address, size_t *bytes,
                                               hipGraphicsResource_t resource) {
  FORWARD(cuGraphicsResourceGetMappedPointer(reinterpret_cast<CUdeviceptr *>(address), bytes,
                                             *unwrap(&resource)));
}

hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t *array, hipGraphicsResource_t resource,
                                                unsigned index, unsigned level) {
  FORWARD(cuGraphicsSubResourceGetMappedArray(reinterpret_cast<CUarray *>(array),
                                              *unwrap(&resource), index, level));
}

#endif
