#include "format/codec.h"

#include "os/os.h"

#include <inttypes.h>

bool gpu_catalog_reserve(gpu_catalog *catalog, uint64_t count, gpu_error *error) {
  if (count > GPU_MOST_ARRAYS)
    return gpu_fail(error, GPU_FILE_ERROR, "the file is past the limit of 65,536 arrays");
  catalog->arrays = gpu_allocate(((size_t)count + 1) * sizeof *catalog->arrays, error);
  return catalog->arrays != NULL;
}

bool gpu_catalog_add_picture(gpu_catalog *catalog, const gpu_layout *layout, gpu_error *error) {
  size_t bytes = 0;
  if (!gpu_layout_bytes(layout, &bytes))
    return gpu_fail(error, GPU_FILE_ERROR, "the picture is too large for this machine");
  if (catalog->most_bytes && bytes > catalog->most_bytes)
    return gpu_fail(error, GPU_OUT_OF_MEMORY,
                    "the picture needs %zu bytes, and the host allows %" PRIu64, bytes,
                    catalog->most_bytes);
  if (!gpu_catalog_reserve(catalog, 1, error)) return false;
  catalog->arrays[catalog->count++] = (gpu_stored){.layout = *layout, .bytes = bytes};
  catalog->pixels = gpu_allocate(bytes, error);
  if (catalog->pixels) gpu_os_prefer_large_pages(catalog->pixels, bytes);
  return catalog->pixels != NULL;
}

bool gpu_check_pixels(size_t height, size_t width, gpu_error_kind kind, gpu_error *error) {
  if (height == 0 || width == 0) return gpu_fail(error, kind, "a picture needs at least one pixel");
  if (height <= GPU_PIXEL_LIMIT / width) return true;
  return gpu_fail(error, kind, "a picture of %zu x %zu pixels is past the limit of 2^30 pixels",
                  width, height);
}
