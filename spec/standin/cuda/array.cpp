// Arrays, and the texture and surface objects over them. Each counts as an allocation.
#include "driver.hpp"

#include <cstring>

namespace {

ptx::Type type_of(CUarray_format format) {
  switch (format) {
  case CU_AD_FORMAT_UNSIGNED_INT8: return {ptx::Kind::natural, 8};
  case CU_AD_FORMAT_UNSIGNED_INT16: return {ptx::Kind::natural, 16};
  case CU_AD_FORMAT_UNSIGNED_INT32: return {ptx::Kind::natural, 32};
  case CU_AD_FORMAT_SIGNED_INT8: return {ptx::Kind::integer, 8};
  case CU_AD_FORMAT_SIGNED_INT16: return {ptx::Kind::integer, 16};
  case CU_AD_FORMAT_SIGNED_INT32: return {ptx::Kind::integer, 32};
  case CU_AD_FORMAT_HALF: return {ptx::Kind::real, 16};
  case CU_AD_FORMAT_FLOAT: return {ptx::Kind::real, 32};
  default: return {};
  }
}

size_t row_bytes(const ptx::Picture &picture) {
  return size_t(picture.size[0]) * picture.channels * picture.type.bits / 8;
}

CUresult make_object(const Call &call, const ptx::Picture &picture, unsigned long long *object) {
  ptx::Range range = allocate(sizeof picture, Owner::module, call.context);
  if (!range.address) return CUDA_ERROR_OUT_OF_MEMORY;
  std::memcpy(range.host, &picture, sizeof picture);
  driver().ledger.count("allocations", 1);
  *object = range.address;
  return CUDA_SUCCESS;
}

// It does not wait, so a kernel that still needs the memory faults.
CUresult destroy(uint64_t address) {
  if (!driver().allocations.count(address)) return CUDA_ERROR_INVALID_VALUE;
  release(address);
  driver().ledger.count("allocations", -1);
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *given) {
  ENTER_FALLIBLE(healthy_context);
  ptx::Picture picture;
  picture.size = {int(given->Width), int(given->Height), int(given->Depth ? given->Depth : 1)};
  picture.channels = int(given->NumChannels);
  picture.type = type_of(given->Format);
  size_t bytes = row_bytes(picture) * picture.size[1] * picture.size[2];
  if (picture.type.kind == ptx::Kind::none || picture.channels == 3 || picture.channels > 4 ||
      !bytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (bytes > device_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
  picture.texels = allocate(bytes, Owner::device, call.context).address;
  if (!picture.texels) return CUDA_ERROR_OUT_OF_MEMORY;
  driver().ledger.count("allocations", 1);
  *array = new CUarray_st{picture, (given->Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0};
  return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray array) {
  ENTER(context);
  return destroy(std::unique_ptr<CUarray_st>(array)->picture.texels);
}

CUresult cuTexObjectCreate(CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view) {
  ENTER_FALLIBLE(healthy_context);
  if (view || resource->resType != CU_RESOURCE_TYPE_ARRAY) return CUDA_ERROR_NOT_SUPPORTED;
  ptx::Picture picture = resource->res.array.hArray->picture;
  picture.linear = sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
  picture.normalized = (sampling->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  picture.as_integer = (sampling->flags & CU_TRSF_READ_AS_INTEGER) != 0 || picture.type.bits == 32;
  if (picture.linear && picture.as_integer && !picture.type.is_float())
    return CUDA_ERROR_INVALID_VALUE;
  for (int d = 0; d < 3; d++) {
    CUaddress_mode mode = sampling->addressMode[d];
    picture.edges[d] = mode == CU_TR_ADDRESS_MODE_BORDER ? ptx::Picture::border
                       : mode == CU_TR_ADDRESS_MODE_CLAMP || !picture.normalized
                           ? ptx::Picture::clamp
                       : mode == CU_TR_ADDRESS_MODE_WRAP ? ptx::Picture::wrap
                                                         : ptx::Picture::mirror;
  }
  return make_object(call, picture, object);
}

CUresult cuSurfObjectCreate(CUsurfObject *object, const CUDA_RESOURCE_DESC *resource) {
  ENTER_FALLIBLE(healthy_context);
  if (resource->resType != CU_RESOURCE_TYPE_ARRAY || !resource->res.array.hArray->has_surface)
    return CUDA_ERROR_INVALID_VALUE;
  ptx::Picture picture = resource->res.array.hArray->picture;
  picture.is_surface = true;
  return make_object(call, picture, object);
}

CUresult cuTexObjectDestroy(CUtexObject object) {
  ENTER(context);
  return destroy(object);
}

CUresult cuSurfObjectDestroy(CUsurfObject object) {
  ENTER(context);
  return destroy(object);
}

// Only a whole array, to or from dense memory of the device.
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream) {
  bool inward = copy->dstMemoryType == CU_MEMORYTYPE_ARRAY;
  if ((inward ? copy->srcMemoryType : copy->dstMemoryType) != CU_MEMORYTYPE_DEVICE ||
      (!inward && copy->srcMemoryType != CU_MEMORYTYPE_ARRAY))
    return CUDA_ERROR_NOT_SUPPORTED;
  const ptx::Picture &picture = (inward ? copy->dstArray : copy->srcArray)->picture;
  size_t row = row_bytes(picture), height = picture.size[1], depth = picture.size[2];
  if (copy->WidthInBytes != row || copy->Height != height || copy->Depth != depth ||
      (inward ? copy->srcPitch : copy->dstPitch) != row ||
      (inward ? copy->srcHeight : copy->dstHeight) != height)
    return CUDA_ERROR_INVALID_VALUE;
  return cuMemcpyDtoDAsync(inward ? picture.texels : copy->dstDevice,
                           inward ? copy->srcDevice : picture.texels, row * height * depth, stream);
}
