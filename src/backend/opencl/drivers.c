/* Finding the registered drivers, as the ICD loaders of Khronos and ocl-icd do between them. */
#include "backend/opencl/drivers.h"

#include "os/machine.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  gpu_opencl_drivers *drivers;
  const char *unused;
} scan;

static void add(const scan *state, const char *name, size_t length, const char *source) {
  gpu_opencl_drivers *drivers = state->drivers;
  if (drivers->count == GPU_MAX_DRIVERS) return;
  gpu_opencl_driver driver = {.unused = state->unused};
  gpu_append(driver.name, sizeof driver.name, "%.*s", (int)length, name);
  gpu_append(driver.source, sizeof driver.source, "%s", source);
  for (int i = 0; i < drivers->count; i++)
    if (strcmp(drivers->items[i].name, driver.name) == 0) return;
  drivers->items[drivers->count++] = driver;
}

static void add_listed(const scan *state, const char *separator) {
  char value[GPU_PATH_SIZE];
  if (!gpu_os_variable("OCL_ICD_FILENAMES", value, sizeof value)) return;
  for (const char *name = value; *(name += strspn(name, separator));) {
    size_t length = strcspn(name, separator);
    add(state, name, length, "OCL_ICD_FILENAMES");
    name += length;
  }
}

#ifdef _WIN32

#define VENDORS "SOFTWARE\\Khronos\\OpenCL\\Vendors"

static void add_adapter(const char *key, const char *name, void *state) {
  add(state, name, strlen(name), key);
}

static void add_enabled(const char *key, const char *name, uint32_t value, void *state) {
  if (value == 0) add(state, name, strlen(name), key);
}

static void add_disabled(const char *key, const char *name, uint32_t value, void *state) {
  if (value != 0) add(state, name, strlen(name), key);
}

void gpu_opencl_scan(gpu_opencl_drivers *drivers, bool unused) {
  gpu_os_system system;
  gpu_os_describe(&system);
  bool wow = sizeof(void *) == 4 && strcmp(system.processor, gpu_os_processor) != 0;
  scan state = {drivers, NULL};
  add_listed(&state, ";");
  gpu_os_adapter_values(wow ? "OpenCLDriverNameWow" : "OpenCLDriverName", add_adapter, &state);
  gpu_os_registry_values(VENDORS, false, add_enabled, &state);
  if (!unused) return;
  state.unused = "disabled";
  gpu_os_registry_values(VENDORS, false, add_disabled, &state);
  state.unused = "other-view";
  gpu_os_adapter_values(wow ? "OpenCLDriverName" : "OpenCLDriverNameWow", add_adapter, &state);
  gpu_os_registry_values(VENDORS, true, add_enabled, &state);
}

#else

#define VENDORS "/etc/OpenCL/vendors"

static bool is_registration(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot && strcmp(dot, ".icd") == 0;
}

static void add_file(const scan *state, const char *path) {
  gpu_error ignored;
  size_t size;
  char *text = gpu_os_file_read(path, 65536, &size, &ignored);
  const char *name = text ? text : "";
  if (strncmp(name, "\xEF\xBB\xBF", 3) == 0) name += 3;
  name += strspn(name, " \t\r\n");
  size_t length = strcspn(name, "\r\n");
  while (length > 0 && (name[length - 1] == ' ' || name[length - 1] == '\t')) length--;
  add(state, name, length, path);
  free(text);
}

typedef struct {
  char names[GPU_MAX_DRIVERS][256];
  size_t count;
} folder_listing;

static void note_file(const char *name, void *argument) {
  folder_listing *files = argument;
  if (is_registration(name) && files->count < GPU_MAX_DRIVERS)
    gpu_append(files->names[files->count++], sizeof files->names[0], "%s", name);
}

static int by_name(const void *left, const void *right) {
  return strcmp(left, right);
}

static bool add_folder(const scan *state, const char *folder) {
  folder_listing files = {.count = 0};
  if (!gpu_os_directory_list(folder, note_file, &files)) return false;
  qsort(files.names, files.count, sizeof files.names[0], by_name);
  for (size_t i = 0; i < files.count; i++) {
    char path[GPU_PATH_SIZE] = "";
    gpu_append(path, sizeof path, "%s/%s", folder, files.names[i]);
    add_file(state, path);
  }
  return true;
}

/* OCL_ICD_VENDORS is a folder, a registration (a bare name is in `folder`), or a library. */
static void add_chosen(const scan *state, const char *chosen, const char *folder) {
  if (add_folder(state, chosen)) return;
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s/%s", folder, chosen);
  gpu_os_file_info info;
  if (is_registration(chosen))
    add_file(state, !strchr(chosen, '/') && gpu_os_file_stat(path, &info) ? path : chosen);
  else
    add(state, chosen, strlen(chosen), "OCL_ICD_VENDORS");
}

void gpu_opencl_scan(gpu_opencl_drivers *drivers, bool unused) {
  scan state = {drivers, NULL};
  add_listed(&state, ":");
  char folder[GPU_PATH_SIZE], chosen[GPU_PATH_SIZE];
  if (!gpu_os_variable("OPENCL_VENDOR_PATH", folder, sizeof folder) || !folder[0])
    snprintf(folder, sizeof folder, VENDORS);
  if (gpu_os_variable("OCL_ICD_VENDORS", chosen, sizeof chosen) && chosen[0])
    add_chosen(&state, chosen, folder);
  else
    add_folder(&state, folder);
  state.unused = "overridden";
  if (unused) add_folder(&state, VENDORS);
}

#endif
