#include "core/device/compiler.h"

#include "core/cache.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  gpu_compiler compiler;
  uint64_t size;
  int64_t modified;
} memory;

/* All that steers the search for a compiler. */
static void describe_search(const gpu_device *device, char *key, size_t size) {
  static const char *const variables[] = {"GPU_NVRTC",    "CUDA_HOME",   "CUDA_PATH",
                                          "CONDA_PREFIX", "VIRTUAL_ENV", "HIP_PATH"};
  snprintf(key, size, "compiler\n%s\n%s\n%s\n", device->backend->name, device->driver,
           device->architecture);
  gpu_os_library_search_stamp(key, size);
  for (size_t i = 0; i < GPU_COUNT(variables); i++) {
    char value[GPU_PATH_SIZE];
    gpu_append(key, size, "%s\n", gpu_os_variable(variables[i], value, sizeof value) ? value : "");
  }
}

static bool recall(const char *cache, gpu_bytes key, gpu_compiler *compiler) {
  size_t size = 0;
  memory *known = (memory *)gpu_cache_get(cache, key, &size);
  gpu_os_file_info info;
  bool valid = known && size == sizeof *known && gpu_os_file_stat(known->compiler.path, &info) &&
               info.size == known->size && info.modified == known->modified;
  if (valid) *compiler = known->compiler;
  free(known);
  return valid;
}

static bool find(gpu_context *context, gpu_error *error) {
  char text[2 * GPU_PATH_SIZE];
  describe_search(context->device, text, sizeof text);
  gpu_bytes key = {text, strlen(text)};
  if (recall(context->session->cache, key, &context->compiler)) return true;

  gpu_os_host_save();
  bool found = context->backend->find_compiler(context->device, &context->compiler, error);
  gpu_os_host_restore();
  gpu_os_file_info info;
  if (found && gpu_os_file_stat(context->compiler.path, &info)) {
    memory known = {context->compiler, info.size, info.modified};
    gpu_cache_put(context->session->cache, key, (gpu_bytes){(char *)&known, sizeof known});
  }
  return found;
}

const gpu_compiler *gpu_context_compiler(gpu_context *context, gpu_error *error) {
  if (!context->compiler_known) {
    context->compiler_found = find(context, &context->compiler_failure);
    context->compiler_known =
        context->compiler_found || context->compiler_failure.kind != GPU_OUT_OF_MEMORY;
  }
  if (context->compiler_found) return &context->compiler;
  *error = context->compiler_failure;
  return NULL;
}
