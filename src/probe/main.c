/* gpu-probe: opens drivers where their crashes harm nobody, and reports what it sees.
 *
 *   gpu-probe list|unmasked|N BACKEND [SOURCE...]
 *
 * "unmasked" lists without the variables that hide devices, and N tries the N-th device listed.
 * The sources are OpenCL's, as gpu_opencl_load takes them. */
#include "backend/dependencies.h"
#include "backend/inspect.h"
#include "backend/opencl/drivers.h"
#include "os/child.h"

#include <stdlib.h>
#include <string.h>

static void inspect(const char *action, const gpu_backend *backend, const char *const *sources,
                    gpu_records *records) {
  static gpu_listing listing;
  gpu_error error;
  if (strcmp(action, "unmasked") == 0)
    for (const char *const *name = gpu_masking_variables; *name; name++)
      gpu_os_variable_unset(*name);
  gpu_record_step(records, "starting the driver");
  bool available = gpu_dependencies_settle(&error) &&
                   (backend == &gpu_opencl ? gpu_opencl_load(sources, records, &listing, &error)
                                           : backend->load(&listing, &error));
  if (!available) listing.count = 0;
  long position = strtol(action, NULL, 10);
  if (position >= 1 && position <= listing.count)
    gpu_inspect_device(listing.devices[position - 1], backend->open, records);
  else
    gpu_inspect_listing(&listing, &error, records);
}

int main(int count, char **arguments) {
  gpu_records records = {.stream = gpu_os_child_begin(&count, &arguments)};
  for (int i = 0; records.stream && count >= 3 && i < GPU_BACKEND_COUNT; i++) {
    if (strcmp(arguments[2], gpu_backends[i]->name) != 0) continue;
    fputs(GPU_REPORT_BEGIN, records.stream);
    inspect(arguments[1], gpu_backends[i], (const char *const *)arguments + 3, &records);
    fputs(GPU_REPORT_END, records.stream);
    fflush(records.stream);
    gpu_os_child_end();
  }
  fputs("gpu-probe is run by the Lua module gpu. To see what it finds: lua-gpu doctor\n", stderr);
  return 2;
}
