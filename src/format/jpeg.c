/* JPEG through TurboJPEG. A picture comes out upright, and gray or RGB. */
#include "format/jpeg.h"

#include "format/jpeg_markers.h"
#include "format/turbojpeg.h"
#include "os/os.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_QUALITY 90
#define MOST_SIDE 65500 /* of what libjpeg writes */
#define TILE 32         /* pixels on the side of a square that is turned within the cache */

static bool explain(const gpu_turbojpeg *library, void *handle, const char *what,
                    gpu_error *error) {
  const char *message = handle ? library->tjGetErrorStr2(handle) : "memory";
  if (strstr(message, "emory"))
    return gpu_fail(error, GPU_OUT_OF_MEMORY, "TurboJPEG could not get host memory");
  return gpu_fail(error, GPU_FILE_ERROR, "the picture %s (%s)", what, message);
}

/* Some cameras pad a scan's data, which changes no sample. */
static bool is_harmless(const char *warning) {
  return strstr(warning, "extraneous bytes") != NULL;
}

static bool decode(const unsigned char *file, size_t size, const gpu_jpeg_facts *facts,
                   unsigned char *pixels, gpu_error *error) {
  gpu_turbojpeg library;
  if (!gpu_turbojpeg_open(&library, error)) return false;
  int format = facts->components == 1   ? GPU_TJPF_GRAY
               : facts->components == 3 ? GPU_TJPF_RGB
                                        : GPU_TJPF_CMYK;
  for (int stops = GPU_TJFLAG_STOPONWARNING;; stops = 0) {
    void *handle = library.tjInitDecompress();
    if (!handle) return explain(&library, NULL, "", error);
    bool ok =
        library.tjDecompress2(handle, file, (unsigned long)size, pixels, (int)facts->width, 0,
                              (int)facts->height, format, GPU_TJFLAG_ACCURATEDCT | stops) == 0;
    bool harmless = !ok && library.tjGetErrorCode(handle) == GPU_TJERR_WARNING &&
                    !explain(&library, handle, "is damaged", error) && is_harmless(error->text);
    if (!ok && library.tjGetErrorCode(handle) != GPU_TJERR_WARNING)
      explain(&library, handle, "is damaged", error);
    library.tjDestroy(handle);
    if (!harmless || !stops) return ok || harmless;
  }
}

/* As Pillow converts. Adobe's programs, and all after them, store 255 for no ink. */
static void cmyk_to_rgb(unsigned char *pixels, size_t count) {
  for (size_t i = 0; i < count; i++) {
    unsigned light = pixels[4 * i + 3];
    for (size_t c = 0; c < 3; c++)
      pixels[3 * i + c] = (unsigned char)((pixels[4 * i + c] * light + 127) / 255);
  }
}

static bool turn_upright(gpu_catalog *catalog, int orientation, gpu_error *error) {
  size_t *shape = catalog->arrays->layout.shape, channels = shape[2];
  unsigned char *upright = gpu_allocate(catalog->arrays->bytes, error);
  if (!upright) return false;
  gpu_os_prefer_large_pages(upright, catalog->arrays->bytes);
  const unsigned char *corner = catalog->pixels;
  ptrdiff_t steps[] = {(ptrdiff_t)(shape[1] * channels), (ptrdiff_t)channels};
  bool flips[] = {orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7,
                  orientation == 2 || orientation == 3 || orientation >= 7};
  for (int d = 0; d < 2; d++) {
    if (flips[d]) corner += steps[d] * (ptrdiff_t)(shape[d] - 1);
    if (flips[d]) steps[d] = -steps[d];
  }
  int swaps = orientation >= 5;
  size_t height = shape[swaps], width = shape[!swaps], across = swaps ? TILE : width;
  for (size_t left = 0; left < width; left += across) {
    for (size_t y = 0; y < height; y++) {
      unsigned char *to = upright + (y * width + left) * channels;
      for (size_t x = left, end = gpu_smaller(left + across, width); x < end; x++, to += channels) {
        const unsigned char *from =
            corner + (ptrdiff_t)y * steps[swaps] + (ptrdiff_t)x * steps[!swaps];
        if (channels == 3)
          memcpy(to, from, 3);
        else
          *to = *from;
      }
    }
  }
  free(catalog->pixels);
  catalog->pixels = upright;
  shape[0] = height;
  shape[1] = width;
  return true;
}

static bool read_picture(unsigned char *file, size_t size, gpu_catalog *catalog, gpu_error *error) {
  gpu_jpeg_facts facts;
  if (!gpu_jpeg_survey(file, size, &facts, error)) return false;
  gpu_layout layout = {GPU_U8, 3, {facts.height, facts.width, (size_t)facts.components}};
  if (!gpu_catalog_add_picture(catalog, &layout, error) ||
      !decode(file, size, &facts, catalog->pixels, error))
    return false;
  if (facts.components == 4) {
    cmyk_to_rgb(catalog->pixels, facts.height * facts.width);
    catalog->arrays->layout.shape[2] = 3;
    catalog->arrays->bytes = facts.height * facts.width * 3;
  }
  return facts.orientation == 1 || turn_upright(catalog, facts.orientation, error);
}

static bool list_jpeg(gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  if (input->size > UINT_MAX)
    return gpu_fail(error, GPU_FILE_ERROR, "a JPEG file is past the limit at 4 GiB");
  size_t size = (size_t)input->size;
  unsigned char *file = gpu_allocate(size, error);
  bool ok =
      file && gpu_input_read(input, file, size, error) && read_picture(file, size, catalog, error);
  free(file);
  return ok;
}

static bool accepts_jpeg(const gpu_array *array, gpu_error *error) {
  const gpu_layout *layout = &array->layout;
  size_t channels = gpu_picture_channels(layout);
  if (layout->type != GPU_U8)
    return gpu_fail(
        error, GPU_NOT_SUPPORTED,
        "a JPEG holds u8, not %s; scale the values and use convert(\"u8\"), or save as .npy",
        gpu_type_names[layout->type]);
  if (layout->rank < 2 || layout->rank > 3 || (channels != 1 && channels != 3))
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "a JPEG is [height][width], or [height][width][channels] with 1 or 3 channels; "
                    "slice off any alpha, or save as .png");
  if (layout->shape[0] > MOST_SIDE || layout->shape[1] > MOST_SIDE)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "a JPEG's sides have at most 65,500 pixels; save as .png");
  return gpu_check_pixels(layout->shape[0], layout->shape[1], GPU_NOT_SUPPORTED, error);
}

static bool write_jpeg(gpu_output *output, const gpu_contents *contents, gpu_error *error) {
  const gpu_layout *layout = &contents->arrays->layout;
  bool gray = gpu_picture_channels(layout) == 1;
  gpu_turbojpeg library;
  if (!gpu_turbojpeg_open(&library, error)) return false;
  void *handle = library.tjInitCompress();
  if (!handle) return explain(&library, NULL, "", error);
  unsigned char *file = NULL;
  unsigned long size = 0;
  bool ok = library.tjCompress2(handle, contents->arrays->data, (int)layout->shape[1], 0,
                                (int)layout->shape[0], gray ? GPU_TJPF_GRAY : GPU_TJPF_RGB, &file,
                                &size, gray ? GPU_TJSAMP_GRAY : GPU_TJSAMP_420,
                                contents->quality ? contents->quality : USUAL_QUALITY,
                                GPU_TJFLAG_ACCURATEDCT) == 0 ||
            explain(&library, handle, "cannot be written", error);
  if (ok) gpu_output_write(output, file, size);
  library.tjFree(file);
  library.tjDestroy(handle);
  return ok;
}

const gpu_codec gpu_jpeg_codec = {.name = "jpeg",
                                  .signature = "\xff\xd8\xff",
                                  .is_picture = true,
                                  .list = list_jpeg,
                                  .accepts = accepts_jpeg,
                                  .write = write_jpeg};
