/* PNG through libpng's full API, which leaves samples as they are stored. */
#include "format/png.h"

#include "format/libpng.h"
#include "format/png_stream.h"
#include "format/zlib.h"

#include <setjmp.h>
#include <string.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"

/* Below this many bytes, a trial of the quick settings costs more than it can save. */
#define LEAST_TRIED ((size_t)1 << 20)
#define BAND 8       /* rows of a trial that are neighbours */
#define BAND_GAP 256 /* rows from the start of one band to that of the next */
#define MIDDLE_LEVEL 4

/* How a picture is packed. Repeats of single bytes are all that a photograph has after Paeth's
 * filter, and zlib finds those several times as fast as it searches for longer ones. */
typedef enum { ONLY_RUNS, LIGHT_SEARCH, FULL_SEARCH } effort;

/* One file's reading or writing. libpng's failures jump to `escape`, so whatever must be released
 * afterwards hangs off this record or the caller's array. */
typedef struct {
  gpu_libpng library;
  gpu_png *png;
  gpu_png_info *info;
  gpu_png_stream stream;
  gpu_catalog *loaded;
  gpu_output *output;
  const gpu_array *saved;
  effort effort;
  bool is_trial; /* only some bands of rows are written */
  gpu_error *error;
  jmp_buf escape;
} png_job;

/* How the callbacks find the job: asking libpng would take a function that only the job holds. */
#if defined(_MSC_VER)
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif
static THREAD_LOCAL png_job *current_job;

static void on_error(gpu_png *png, const char *message) {
  (void)png;
  png_job *job = current_job;
  if (strstr(message, "Out of memory") || strstr(message, "insufficient memory"))
    gpu_error_set(job->error, GPU_OUT_OF_MEMORY, "libpng could not get host memory");
  else
    gpu_error_set(job->error, GPU_FILE_ERROR, "the picture %s (%s)",
                  job->loaded ? "is damaged" : "cannot be written", message);
  longjmp(job->escape, 1);
}

/* libpng only warns of damage to the samples' data or to their transparency, and goes on. Two such
 * warnings change no sample: bytes after the data's verified end, and a tRNS chunk beside alpha. */
static bool spoils_samples(const char *warning) {
  if (strncmp(warning, "IDAT: ", 6) == 0) return !strstr(warning, "Extra compressed data");
  if (strncmp(warning, "tRNS: ", 6) == 0) return !strstr(warning, "with alpha channel");
  return strstr(warning, "tRNS must be after") != NULL;
}

static void on_warning(gpu_png *png, const char *message) {
  if (spoils_samples(message)) on_error(png, message);
}

/* The stream stays on this side: on Windows, libpng may have another C runtime. */
static void on_read(gpu_png *png, unsigned char *data, size_t bytes) {
  (void)png;
  png_job *job = current_job;
  if (!gpu_png_stream_read(&job->stream, data, bytes)) longjmp(job->escape, 1);
}

static void on_write(gpu_png *png, unsigned char *data, size_t bytes) {
  (void)png;
  gpu_output_write(current_job->output, data, bytes);
}

static void on_flush(gpu_png *png) {
  (void)png;
}

static bool guard(png_job *job, bool (*step)(png_job *)) {
  current_job = job;
  if (setjmp(job->escape)) return false;
  return step(job);
}

static bool prepare(png_job *job) {
  if (job->png) job->info = job->library.png_create_info_struct(job->png);
  if (!job->info)
    return gpu_fail(job->error, GPU_OUT_OF_MEMORY, "libpng could not get host memory");
  job->library.png_set_user_limits(job->png, GPU_PNG_UINT_31_MAX, GPU_PNG_UINT_31_MAX);
  return true;
}

typedef struct {
  const unsigned char *colors, *alphas;
  int color_count, alpha_count; /* 0 for a picture that has no palette, or no tRNS chunk */
} palette;

static palette get_palette(png_job *job) {
  const gpu_libpng *library = &job->library;
  palette found = {0};
  if (library->png_get_color_type(job->png, job->info) != GPU_PNG_COLOR_TYPE_PALETTE) return found;
  gpu_png_color *colors = NULL;
  unsigned char *alphas = NULL;
  library->png_get_PLTE(job->png, job->info, &colors, &found.color_count);
  library->png_get_tRNS(job->png, job->info, &alphas, &found.alpha_count, NULL);
  found.colors = (const unsigned char *)colors;
  found.alphas = alphas;
  return found;
}

/* Replaces the indices at the start of the array with their colours, from the last to the first.
 * libpng would do that too, but it gives black for an index that the palette lacks. */
static bool apply_palette(const palette *from, const gpu_catalog *picture, gpu_error *error) {
  const size_t *shape = picture->arrays->layout.shape;
  unsigned char *data = picture->pixels;
  for (size_t pixel = shape[0] * shape[1]; pixel-- > 0;) {
    int index = data[pixel];
    if (index >= from->color_count)
      return gpu_fail(error, GPU_FILE_ERROR,
                      "the picture is damaged (a pixel has index %d in a palette of %d colours)",
                      index, from->color_count);
    unsigned char *samples = memcpy(data + pixel * shape[2], from->colors + (size_t)index * 3, 3);
    if (from->alpha_count) samples[3] = index < from->alpha_count ? from->alphas[index] : 255;
  }
  return true;
}

static bool read_pixels(png_job *job, size_t height, size_t width) {
  const gpu_libpng *library = &job->library;
  palette colors = get_palette(job);
  (colors.colors ? library->png_set_packing : library->png_set_expand)(job->png);
  if (gpu_cpu_is_little_endian()) library->png_set_swap(job->png);
  int passes = library->png_set_interlace_handling(job->png);
  library->png_read_update_info(job->png, job->info);

  gpu_type type = library->png_get_bit_depth(job->png, job->info) == 16 ? GPU_U16 : GPU_U8;
  size_t stored = library->png_get_channels(job->png, job->info);
  size_t channels = !colors.colors ? stored : colors.alpha_count ? 4 : 3;
  gpu_layout layout = {type, 3, {height, width, channels}};
  size_t bytes = 0, row_bytes = library->png_get_rowbytes(job->png, job->info);
  if (!gpu_layout_bytes(&layout, &bytes) || row_bytes != bytes / height / channels * stored)
    return gpu_fail(job->error, GPU_FILE_ERROR, "the picture is too large for this machine");
  if (!gpu_catalog_add_picture(job->loaded, &layout, job->error)) return false;
  unsigned char *data = job->loaded->pixels;
  for (int pass = 0; pass < passes; pass++)
    for (size_t row = 0; row < height; row++)
      library->png_read_row(job->png, data + row * row_bytes, NULL);
  if (colors.colors && !apply_palette(&colors, job->loaded, job->error)) return false;
  library->png_read_end(job->png, job->info);
  return true;
}

static bool decode(png_job *job) {
  const gpu_libpng *library = &job->library;
  job->png = library->png_create_read_struct(library->png_get_libpng_ver(NULL), NULL, on_error,
                                             on_warning);
  if (!prepare(job)) return false;
  library->png_set_read_fn(job->png, NULL, on_read);
  library->png_set_sig_bytes(job->png, (int)strlen(SIGNATURE));
  /* By default a tRNS chunk with a wrong checksum is dropped, and the alpha channel with it. */
  library->png_set_crc_action(job->png, GPU_PNG_CRC_ERROR_QUIT, GPU_PNG_CRC_ERROR_QUIT);
  /* Chunks that do not hold samples are skipped unread, so they may have any size. */
  library->png_set_keep_unknown_chunks(job->png, GPU_PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  library->png_set_chunk_malloc_max(job->png, 0);
  library->png_read_info(job->png, job->info);

  size_t height = library->png_get_image_height(job->png, job->info);
  size_t width = library->png_get_image_width(job->png, job->info);
  if (!gpu_check_pixels(height, width, GPU_FILE_ERROR, job->error)) return false;
  uint64_t stored_bytes = (uint64_t)height * library->png_get_rowbytes(job->png, job->info);
  if (stored_bytes / GPU_BEST_COMPRESSION > job->stream.input->size)
    return gpu_fail(job->error, GPU_FILE_ERROR,
                    "the file is truncated (it is too short to hold %zu x %zu pixels)", width,
                    height);
  return read_pixels(job, height, width);
}

static bool list_png(gpu_input *input, gpu_catalog *catalog, gpu_error *error) {
  png_job job = {.stream = {.input = input, .error = error}, .loaded = catalog, .error = error};
  if (!gpu_input_seek(input, strlen(SIGNATURE), error) || !gpu_libpng_open(&job.library, error))
    return false;
  bool decoded = guard(&job, decode);
  job.library.png_destroy_read_struct(&job.png, &job.info, NULL);
  current_job = NULL;
  return decoded;
}

static bool accepts_png(const gpu_array *array, gpu_error *error) {
  const gpu_layout *layout = &array->layout;
  if (layout->type != GPU_U8 && layout->type != GPU_U16)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "a picture holds u8 or u16, not %s; scale the values and use convert(\"u8\"), "
                    "or save as .npy",
                    gpu_type_names[layout->type]);
  if (layout->rank < 2 || layout->rank > 3 || gpu_picture_channels(layout) < 1 ||
      gpu_picture_channels(layout) > 4)
    return gpu_fail(error, GPU_NOT_SUPPORTED,
                    "a picture is [height][width], or [height][width][channels] with 1 to 4 "
                    "channels; use reshape, or save as .npy");
  return gpu_check_pixels(layout->shape[0], layout->shape[1], GPU_NOT_SUPPORTED, error);
}

static bool encode(png_job *job) {
  static const int color_types[] = {GPU_PNG_COLOR_TYPE_GRAY, GPU_PNG_COLOR_TYPE_GRAY_ALPHA,
                                    GPU_PNG_COLOR_TYPE_RGB, GPU_PNG_COLOR_TYPE_RGB_ALPHA};
  const gpu_libpng *library = &job->library;
  const gpu_layout *layout = &job->saved->layout;
  size_t height = layout->shape[0], width = layout->shape[1],
         channels = gpu_picture_channels(layout);
  int sample_bytes = gpu_type_sizes[layout->type];
  if (job->is_trial) height = height / BAND_GAP * BAND;
  job->png = library->png_create_write_struct(library->png_get_libpng_ver(NULL), NULL, on_error,
                                              on_warning);
  if (!prepare(job)) return false;
  library->png_set_write_fn(job->png, NULL, on_write, on_flush);
  library->png_set_IHDR(job->png, job->info, (uint32_t)width, (uint32_t)height, 8 * sample_bytes,
                        color_types[channels - 1], GPU_PNG_INTERLACE_NONE,
                        GPU_PNG_COMPRESSION_TYPE_BASE, GPU_PNG_FILTER_TYPE_BASE);
  if (job->effort == ONLY_RUNS) {
    library->png_set_filter(job->png, GPU_PNG_FILTER_TYPE_BASE, GPU_PNG_FILTER_PAETH);
    library->png_set_compression_strategy(job->png, GPU_Z_RLE);
  } else if (job->effort == LIGHT_SEARCH) {
    library->png_set_compression_level(job->png, MIDDLE_LEVEL);
  }
  library->png_write_info(job->png, job->info);
  if (gpu_cpu_is_little_endian()) library->png_set_swap(job->png);
  const unsigned char *pixels = job->saved->data;
  for (size_t row = 0; row < height; row++) {
    if (gpu_output_failed(job->output)) return true; /* the caller has the system's reason */
    size_t from = job->is_trial ? row / BAND * BAND_GAP + BAND_GAP / 2 + row % BAND : row;
    library->png_write_row(job->png, pixels + from * width * channels * (size_t)sample_bytes);
  }
  library->png_write_end(job->png, NULL);
  return true;
}

static bool write_with(effort chosen, bool is_trial, gpu_output *output, const gpu_array *array,
                       gpu_error *error) {
  png_job job = {
      .output = output, .saved = array, .effort = chosen, .is_trial = is_trial, .error = error};
  if (!gpu_libpng_open(&job.library, error)) return false;
  bool encoded = guard(&job, encode);
  job.library.png_destroy_write_struct(&job.png, &job.info);
  current_job = NULL;
  return encoded;
}

/* Takes the least effort that packs a sample of the rows nearly as well as the most does. */
static bool write_png(gpu_output *output, const gpu_contents *contents, gpu_error *error) {
  const gpu_array *array = contents->arrays;
  size_t bytes = 0;
  gpu_layout_bytes(&array->layout, &bytes);
  effort chosen = FULL_SEARCH;
  if (bytes >= LEAST_TRIED && array->layout.shape[0] >= BAND_GAP) {
    gpu_output best = {0};
    if (!write_with(FULL_SEARCH, true, &best, array, error)) return false;
    for (chosen = ONLY_RUNS; chosen < FULL_SEARCH; chosen++) {
      gpu_output trial = {0};
      if (!write_with(chosen, true, &trial, array, error)) return false;
      if (trial.size <= best.size + best.size / 16) break;
    }
  }
  return write_with(chosen, false, output, array, error);
}

const gpu_codec gpu_png_codec = {.name = "png",
                                 .signature = SIGNATURE,
                                 .is_picture = true,
                                 .list = list_png,
                                 .accepts = accepts_png,
                                 .write = write_png};
