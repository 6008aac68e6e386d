/* Finding an NVRTC that fits the card and the driver. */
#include "backend/cuda/nvrtc.h"

#include "backend/cuda/api.h"
#include "backend/cuda/toolkit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define BUILTINS "%.*snvrtc-builtins64_%d%d.dll"
static const char *const names[] = {"nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"};
#else
#define BUILTINS "%.*slibnvrtc-builtins.so.%d.%d"
static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(*name) parameters;

typedef struct nvrtc {
  gpu_twin_compiler compiler;
  GPU_NVRTC_FUNCTIONS(POINTER)
  int major, architecture;
  struct nvrtc *next;
} nvrtc;

typedef struct {
  int architecture, driver_major;
  nvrtc *found;
  gpu_error *error; /* gathers why each candidate was passed over */
  bool mismatch, unloadable;
} search;

static bool supports(const nvrtc *library, int architecture) {
  int count = 0, all[128] = {0};
  if (library->nvrtcGetNumSupportedArchs(&count) != 0 || count > (int)GPU_COUNT(all)) return false;
  library->nvrtcGetSupportedArchs(all);
  for (int i = 0; i < count; i++)
    if (all[i] == architecture) return true;
  return false;
}

static bool fits(nvrtc *library, void *handle, search *wanted, gpu_error *error) {
#define OWN_SYMBOL(name, parameters) {#name, offsetof(nvrtc, name)},
#define TWIN_SYMBOL(name, cuda, hip, parameters) {#cuda, offsetof(nvrtc, compiler.name)},
  static const gpu_symbol symbols[] = {
      {"nvrtcGetErrorString", offsetof(nvrtc, compiler.error_name)},
      GPU_NVRTC_FUNCTIONS(OWN_SYMBOL) GPU_TWIN_RTC_FUNCTIONS(TWIN_SYMBOL)};
  if (!gpu_symbols_load(handle, symbols, GPU_COUNT(symbols), library, error)) return false;

  gpu_compiler *about = &library->compiler.about;
  int minor = 0;
  library->compiler.version(&library->major, &minor);
  snprintf(about->name, sizeof about->name, "NVRTC %d.%d", library->major, minor);
  gpu_os_library_path(gpu_os_library_symbol(handle, "nvrtcVersion"), about->path);
  bool too_new = library->major > wanted->driver_major;
  if (too_new || !supports(library, wanted->architecture)) {
    wanted->mismatch = true;
    if (too_new)
      return gpu_fail(error, GPU_NOT_SUPPORTED, "%s (%s) is newer than the CUDA %d driver",
                      about->name, about->path, wanted->driver_major);
    return gpu_fail(error, GPU_NOT_SUPPORTED, "%s (%s) cannot compile for sm_%d", about->name,
                    about->path, wanted->architecture);
  }
  gpu_toolkit_find_headers(about);

  /* NVRTC opens its built-ins by name when it first compiles, and may not look beside itself. */
  char text[GPU_PATH_SIZE] = "";
  gpu_append(text, sizeof text, BUILTINS, gpu_folder_length(about->path), about->path,
             library->major, minor);
  if (gpu_os_library_open(text, error)) return true;
  snprintf(text, sizeof text, "--gpu-architecture=sm_%d", wanted->architecture);
  return gpu_twin_try_compiler(&library->compiler, text, error);
}

static bool consider(const char *name, void *argument) {
  search *wanted = argument;
  gpu_error reason;
  void *handle = gpu_os_library_open(name, &reason);
  if (!handle && reason.code == ENOENT) return false;
  wanted->unloadable |= !handle;
  nvrtc *library = handle ? gpu_allocate(sizeof *library, &reason) : NULL;
  if (library && fits(library, handle, wanted, &reason)) {
    wanted->found = library;
    return true;
  }
  free(library);
  char *text = wanted->error->text;
  if (reason.kind == GPU_OUT_OF_MEMORY) wanted->error->kind = GPU_OUT_OF_MEMORY;
  if (!strstr(text, reason.text))
    gpu_append(text, sizeof wanted->error->text, "%s%s", text[0] ? "; " : "", reason.text);
  return false;
}

static void explain_absence(gpu_error *error) {
  gpu_append(error->text, sizeof error->text, "NVRTC (%s, %s or %s) is not on the library path",
             names[0], names[1], names[2]);
  gpu_toolkit_list_folders(error->text, sizeof error->text);
}

static void look(search *wanted) {
  char path[GPU_PATH_SIZE];
  gpu_error *error = wanted->error;
  gpu_error_set(error, GPU_NOT_SUPPORTED, "%s", "");
  if (gpu_os_variable("GPU_NVRTC", path, sizeof path) && path[0]) {
    if (!consider(path, wanted) && !error->text[0])
      gpu_error_set(error, GPU_NOT_SUPPORTED, "GPU_NVRTC names %s, which does not exist", path);
    return;
  }
  if (!gpu_toolkit_search(names, GPU_COUNT(names), consider, wanted) && !error->text[0])
    explain_absence(error);
}

const gpu_twin_compiler *gpu_nvrtc_find(int architecture, int driver_major, gpu_error *error) {
  static gpu_os_mutex mutex;
  static nvrtc *chosen; /* one for each architecture met so far */
  gpu_os_lock(&mutex);
  search wanted = {architecture, driver_major, chosen, error, false, false};
  while (wanted.found && wanted.found->architecture != architecture)
    wanted.found = wanted.found->next;
  if (!wanted.found) {
    look(&wanted);
    if (wanted.found) {
      wanted.found->architecture = architecture;
      wanted.found->next = chosen;
      chosen = wanted.found;
    }
    error->code = wanted.unloadable ? GPU_COMPILER_UNLOADABLE
                  : wanted.mismatch ? GPU_COMPILER_MISMATCH
                                    : 0;
  }
  gpu_os_unlock(&mutex);
  return wanted.found ? &wanted.found->compiler : NULL;
}
