/* gpu-probe: opens drivers where their crashes harm nobody, and reports what it sees.
 *
 *   gpu-probe list|unmasked|blas|gl|N|"NAME=value ..." BACKEND [SOURCE...]
 *   gpu-probe list nvml
 *   gpu-probe list nodes PATH...
 *
 * "unmasked" lists without the variables that hide devices, "NAME=value ..." lists with these
 * variables, "blas" loads the numerical libraries, "gl" tries sharing with a new OpenGL context,
 * and N tries the N-th device listed. The sources are OpenCL's, as gpu_opencl_load takes them.
 * "nvml" asks NVIDIA's management library, and "nodes" opens device files. */
#include "backend/cuda/nvml.h"
#include "backend/dependencies.h"
#include "backend/gl/report.h"
#include "backend/inspect.h"
#include "backend/list.h"
#include "os/child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void set_variables(char *entries) {
#ifdef _WIN32
  (void)entries; /* no rule for Windows tries one */
#else
  for (char *entry = strtok(entries, " "); entry; entry = strtok(NULL, " ")) putenv(entry);
#endif
}

static void open_nodes(const char *const *paths, gpu_records *records) {
  for (; *paths; paths++) {
    FILE *file = fopen(*paths, "r+b");
    int code = file ? 0 : errno;
    if (file) fclose(file);
    if (code != EPERM && code != EACCES) continue;
    gpu_record_start(records, "nodes");
    gpu_record_text(records, "path", *paths);
    gpu_record_text(records, "refusal", code == EPERM ? "EPERM" : "EACCES");
    gpu_record_end(records);
  }
}

static void inspect(char *action, const gpu_backend *backend, const char *const *sources,
                    gpu_records *records) {
  static gpu_listing listing;
  gpu_error error;
  if (strcmp(action, "unmasked") == 0)
    for (const char *const *name = gpu_masking_variables; *name; name++)
      gpu_os_variable_unset(*name);
  if (strchr(action, '=')) set_variables(action);
  if (strcmp(action, "gl") == 0) gpu_gl_make_context(records);
  gpu_record_step(records, "starting the driver");
  bool available =
      gpu_dependencies_settle(&error) &&
      (backend->load_drivers ? backend->load_drivers(sources, records, &listing, &error)
                             : backend->load(&listing, &error));
  if (!available) listing.count = 0;
  long position = strtol(action, NULL, 10);
  if (position >= 1 && position <= listing.count)
    gpu_inspect_device(listing.devices[position - 1], backend->open, records);
  else if (strcmp(action, "blas") == 0)
    gpu_inspect_blas(&listing, records);
  else if (strcmp(action, "gl") == 0)
    gpu_gl_report(&listing, backend->open, records);
  else
    gpu_inspect_listing(&listing, &error, records);
}

int main(int count, char **arguments) {
  gpu_records records = {.stream = gpu_os_child_begin(&count, &arguments)};
  const char *subject = records.stream && count >= 3 ? arguments[2] : "";
  const gpu_backend *backend = NULL;
  for (int i = 0; i < GPU_BACKEND_COUNT; i++)
    if (strcmp(subject, gpu_backends[i]->name) == 0) backend = gpu_backends[i];
  if (backend || strcmp(subject, "nvml") == 0 || strcmp(subject, "nodes") == 0) {
    const char *const *rest = (const char *const *)arguments + 3;
    fputs(GPU_REPORT_BEGIN, records.stream);
    if (backend)
      inspect(arguments[1], backend, rest, &records);
    else if (strcmp(subject, "nvml") == 0)
      gpu_nvml_inspect(&records);
    else
      open_nodes(rest, &records);
    fputs(GPU_REPORT_END, records.stream);
    fflush(records.stream);
    gpu_os_child_end();
  }
  fputs("gpu-probe is run by the Lua module gpu. To see what it finds: lua-gpu doctor\n", stderr);
  return 2;
}
