/* Opening the ICD loader, and drivers without it. */
#include "backend/opencl/load.h"

#include "backend/opencl/check.h"
#include "backend/opencl/device.h"
#include "backend/opencl/drivers.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 32
#define LISTING_FUNCTIONS 4 /* the start of a dispatch table, which even OpenCL 1.0 has */

#define SYMBOL(result, name, position, parameters) {#name, offsetof(gpu_opencl_functions, name)},
#define POSITION(result, name, position, parameters) position,
static const gpu_symbol symbols[] = {GPU_OPENCL_ALL_FUNCTIONS(SYMBOL)};
static const int positions[] = {GPU_OPENCL_ALL_FUNCTIONS(POSITION)};
static const size_t needed = sizeof(int[]){GPU_OPENCL_FUNCTIONS(POSITION)} / sizeof(int);

typedef void *(GPU_CALL *extension_finder)(const char *);
typedef void *(GPU_CALL *function_finder)(void *, const char *);

typedef struct {
  const gpu_backend *backend;
  gpu_listing *listing;
  gpu_records *notes;
  void *seen[MAX_PLATFORMS];
  int seen_count;
} loading;

static bool nonsense(loading *state, const char *what, gpu_error *error) {
  state->listing->nonsense = true;
  return gpu_fail(error, GPU_DRIVER_ERROR, "%s", what);
}

static void extension(extension_finder find, const char *name, void *function) {
  void *address = find(name);
  memcpy(function, &address, sizeof address);
}

static void platform_text(const gpu_opencl_functions *cl, void *platform, uint32_t name,
                          char text[256]) {
  memset(text, 0, 256);
  if (cl->clGetPlatformInfo(platform, name, 255, text, NULL) != 0) text[0] = '\0';
}

/* Takes the functions below `limit` from the table that each of a driver's objects starts with. */
static void copy_table(void *platform, function_finder find, int limit, gpu_opencl_functions *cl) {
  void *const *table = *(void *const **)platform;
  for (size_t i = 0; i < GPU_COUNT(symbols); i++) {
    void *address = positions[i] >= limit ? NULL
                    : find                ? find(platform, symbols[i].name)
                                          : table[positions[i]];
    memcpy((char *)cl + symbols[i].offset, &address, sizeof address);
  }
}

static bool read_dispatch(loading *state, extension_finder find_extension, void *platform,
                          gpu_opencl_functions *cl, gpu_error *error) {
  void *const *table = *(void *const **)platform;
  if (!table) return nonsense(state, "a platform has no dispatch table", error);
  function_finder find = NULL;
  if ((uintptr_t)table[0] == (uintptr_t)GPU_OPENCL_ICD2_TAG) {
    extension(find_extension, "clIcdGetFunctionAddressForPlatformKHR", &find);
    if (!find) return nonsense(state, "it claims cl_khr_icd 2.0 and lacks its functions", error);
  }
  copy_table(platform, find, LISTING_FUNCTIONS, cl);
  if (!cl->clGetPlatformInfo || !cl->clGetDeviceIDs)
    return nonsense(state, "a platform's dispatch table is empty", error);
  char version[256];
  platform_text(cl, platform, CL_PLATFORM_VERSION, version);
  if (strncmp(version, "OpenCL ", 7) != 0)
    return nonsense(state, "a platform has no OpenCL version", error);
  if (strncmp(version + 7, "1.2", 3) >= 0) copy_table(platform, find, INT32_MAX, cl);
  return true;
}

static bool is_new(loading *state, void *platform) {
  for (int i = 0; i < state->seen_count; i++)
    if (state->seen[i] == platform) return false;
  if (state->seen_count == MAX_PLATFORMS) return false;
  state->seen[state->seen_count++] = platform;
  return true;
}

static void note_platform(gpu_records *notes, const gpu_opencl_functions *cl, void *platform) {
  if (!notes) return;
  char name[256], version[256];
  platform_text(cl, platform, CL_PLATFORM_NAME, name);
  platform_text(cl, platform, CL_PLATFORM_VERSION, version);
  gpu_record_start(notes, "platforms");
  gpu_record_text(notes, "name", name);
  gpu_record_text(notes, "version", version);
  gpu_record_end(notes);
}

/* Fills all of `cl` for the loader; for a driver, only clGetPlatformIDs and `*find`. */
static bool open_source(loading *state, const char *source, gpu_opencl_functions *cl,
                        extension_finder *find, gpu_error *error) {
  if (!source[0]) return gpu_fail(error, GPU_NO_DEVICE, "the registration names no library");
  gpu_record_step(state->notes, "loading the library");
  void *library = gpu_os_library_open(source, error);
  if (!library) return false;
  bool is_loader = strcmp(source, GPU_OPENCL_LOADER) == 0;
  void *entry = gpu_os_library_symbol(library, is_loader ? "clGetPlatformIDs"
                                                         : "clGetExtensionFunctionAddress");
  if (is_loader) {
    if (!gpu_symbols_load(library, symbols, needed, cl, error)) return false;
    gpu_error ignored;
    gpu_symbols_load(library, symbols + needed, GPU_COUNT(symbols) - needed, cl, &ignored);
  } else {
    memcpy(find, &entry, sizeof entry);
    if (*find) extension(*find, "clIcdGetPlatformIDsKHR", &cl->clGetPlatformIDs);
    if (!cl->clGetPlatformIDs)
      return gpu_fail(error, GPU_NO_DEVICE,
                      "%s is not an OpenCL driver: it has no clIcdGetPlatformIDsKHR", source);
  }
  if (!state->listing->library[0]) gpu_os_library_path(entry, state->listing->library);
  return true;
}

static bool list_source(loading *state, const char *source, gpu_error *error) {
  gpu_opencl_functions cl = {0};
  extension_finder find = NULL;
  if (!open_source(state, source, &cl, &find, error)) return false;
  gpu_record_step(state->notes, "listing platforms");
  void *platforms[MAX_PLATFORMS] = {0};
  uint32_t count = 0;
  int32_t code = cl.clGetPlatformIDs(0, NULL, &count);
  if (code == 0 && count > MAX_PLATFORMS)
    return nonsense(state, "it counts an impossible number of platforms", error);
  if (code == 0 && count > 0) code = cl.clGetPlatformIDs(count, platforms, NULL);
  if (code == 0 && count == 0) code = CL_PLATFORM_NOT_FOUND_KHR;
  if (!gpu_opencl_check(code, "clGetPlatformIDs", error)) {
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
      gpu_append(error->text, sizeof error->text, ": %s",
                 find ? "the driver has no platform" : "the loader found no driver");
    return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    if (!platforms[i]) return nonsense(state, "it counts a platform that it does not give", error);
    if (!is_new(state, platforms[i])) continue;
    if (find && !read_dispatch(state, find, platforms[i], &cl, error)) return false;
    note_platform(state->notes, &cl, platforms[i]);
    gpu_record_step(state->notes, "listing devices");
    if (!gpu_opencl_list_platform(state->backend, &cl, platforms[i], state->listing, error))
      return false;
  }
  return true;
}

bool gpu_opencl_load(const gpu_backend *backend, const char *const *sources, gpu_records *notes,
                     gpu_listing *listing, gpu_error *error) {
  loading state = {.backend = backend, .listing = listing, .notes = notes};
  gpu_error loader_failure = {0};
  for (const char *const *source = sources; *source; source++) {
    if (list_source(&state, *source, error)) continue;
    if (error->kind == GPU_OUT_OF_MEMORY && error->code == 0) return false;
    if (!sources[1] && !listing->skipped[0]) return false;
    if (strcmp(*source, GPU_OPENCL_LOADER) == 0)
      loader_failure = *error;
    else
      gpu_listing_skip(listing, (*source)[0] ? *source : "a driver", error);
  }
  if (listing->count > 0) return true;
  /* With drivers opened directly, their own reasons say more than the loader's. */
  const char *reason = listing->skipped[0] ? listing->skipped : loader_failure.text;
  return gpu_fail(error, GPU_NO_DEVICE, "%s", reason[0] ? reason : "no driver is registered");
}

bool gpu_opencl_load_all(const gpu_backend *backend, gpu_listing *listing, gpu_error *error) {
  gpu_opencl_drivers *drivers = gpu_allocate(sizeof *drivers, error);
  if (!drivers) return false;
  gpu_opencl_scan(drivers, false);
  const char *sources[GPU_MAX_DRIVERS + 2] = {GPU_OPENCL_LOADER};
  for (int i = 0; i < drivers->count; i++) sources[i + 1] = drivers->items[i].name;
  bool available = gpu_opencl_load(backend, sources, NULL, listing, error);
  free(drivers);
  return available;
}
