/* rocBLAS, which does hipBLAS's work, calls abort when it has no Tensile library file for the chip.
 * So that file is looked for first, where rocBLAS's tensile_host.cpp looks. */
#include "backend/hip/rocblas.h"

#include <string.h>

/* Below librocblas's folder. The first that exists counts. Distributions add a version. */
static const char *const folders[] = {"../../Tensile/library", "library",
                                      "../rocblas/library",    "../Tensile/library",
                                      "rocblas/library",       "rocblas/*/library"};

/* Moves `folder` to what the pattern matches below it, if anything does. */
static bool descend(char folder[GPU_PATH_SIZE], const char *pattern) {
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s/%s", folder, pattern);
  return gpu_os_glob(path, gpu_os_keep_path, folder);
}

static const void *any_function(void *hipblas) {
#ifdef _WIN32
  gpu_error ignored; /* a DLL does not give its dependencies' functions */
  hipblas = gpu_os_library_open("rocblas.dll", &ignored);
#endif
  static const char *const names[] = {"rocblas_create_handle", "rocblas_sgemm"};
  const void *function = NULL;
  for (size_t i = 0; hipblas && !function && i < GPU_COUNT(names); i++)
    function = gpu_os_library_symbol(hipblas, names[i]);
  return function;
}

/* False when this hipBLAS is not built on rocBLAS. */
static bool find_folder(void *hipblas, const char *target, const char *chip,
                        char folder[GPU_PATH_SIZE]) {
  if (gpu_os_variable("ROCBLAS_TENSILE_LIBPATH", folder, GPU_PATH_SIZE)) return true;
  const void *function = any_function(hipblas);
  if (!function) return false;
  gpu_os_library_path(function, folder);
  folder[folder[0] ? gpu_folder_length(folder) - 1 : 0] = '\0';
  for (size_t i = 0; i < GPU_COUNT(folders) && !descend(folder, folders[i]); i++) continue;
  const char *xnack = strstr(target, "xnack");
  char variant[96] = "";
  gpu_append(variant, sizeof variant, "%s-%.6s", chip, xnack ? xnack : "");
  if (!descend(folder, variant)) descend(folder, chip);
  return true;
}

static bool has_file(const char *folder, const char *prefix, const char *chip) {
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s/TensileLibrary%s%s.*", folder, prefix, chip);
  return gpu_os_glob(path, gpu_os_keep_path, NULL);
}

bool gpu_rocblas_serves(void *hipblas, const gpu_device *device, gpu_error *error) {
  const char *target = device->architecture; /* as "gfx90a:sramecc+:xnack-" */
  char chip[sizeof device->architecture] = "", folder[GPU_PATH_SIZE];
  gpu_append(chip, sizeof chip, "%.*s", (int)strcspn(target, ":"), target);
  return !find_folder(hipblas, target, chip, folder) || has_file(folder, "_lazy_", chip) ||
         has_file(folder, "_", chip) || has_file(folder, "", "") ||
         gpu_fail(error, GPU_DRIVER_ERROR, "rocBLAS has no Tensile library for %s in %s", chip,
                  folder);
}
