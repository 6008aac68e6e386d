#include "backend/cuda/nvml.h"

#include "backend/backend.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(name, parameters) int(*name) parameters;
typedef struct {
  GPU_NVML_FUNCTIONS(POINTER)
} nvml_functions;

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CONSTANT(name, value) name = (value),
enum { GPU_NVML_CONSTANTS(CONSTANT) };

/* Negative when MIG is off, or the library does not say. */
static int count_instances(const nvml_functions *nvml, void *card) {
  unsigned current = 0, pending = 0, places = 0;
  if (nvml->nvmlDeviceGetMigMode(card, &current, &pending) != 0 ||
      current != NVML_DEVICE_MIG_ENABLE || nvml->nvmlDeviceGetMaxMigDeviceCount(card, &places) != 0)
    return -1;
  int count = 0;
  for (unsigned i = 0; i < places && i < GPU_MAX_DEVICES; i++) {
    void *instance = NULL;
    int code = nvml->nvmlDeviceGetMigDeviceHandleByIndex(card, i, &instance);
    if (code != 0 && code != NVML_ERROR_NOT_FOUND) return -1;
    count += code == 0;
  }
  return count;
}

static void record_card(const nvml_functions *nvml, void *card, gpu_records *records) {
  gpu_nvml_pci pci = {0};
  char address[32] = "";
  if (nvml->nvmlDeviceGetPciInfo_v3(card, &pci) == 0)
    snprintf(address, sizeof address, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
  int mode = 0, instances = count_instances(nvml, card);
  bool shared =
      nvml->nvmlDeviceGetComputeMode(card, &mode) == 0 && mode == NVML_COMPUTEMODE_DEFAULT;
  gpu_record_start(records, "cards");
  gpu_record_text(records, "address", address);
  gpu_record_flag(records, "shared", shared);
  if (instances >= 0) gpu_record_integer(records, "instances", instances);
  gpu_record_end(records);
}

void gpu_nvml_inspect(gpu_records *records) {
#define SYMBOL(name, parameters) {#name, offsetof(nvml_functions, name)},
  static const gpu_symbol symbols[] = {GPU_NVML_FUNCTIONS(SYMBOL)};
  nvml_functions nvml;
  gpu_error ignored;
  unsigned count = 0;
  static const char *const files[] = {"libnvidia-ml.so.1", NULL};
  if (!gpu_symbols_open(files, symbols, GPU_COUNT(symbols), &nvml, &ignored) ||
      nvml.nvmlInit_v2() != 0 || nvml.nvmlDeviceGetCount_v2(&count) != 0)
    return;
  for (unsigned i = 0; i < count && i < GPU_MAX_DEVICES; i++) {
    void *card = NULL;
    if (nvml.nvmlDeviceGetHandleByIndex_v2(i, &card) == 0) record_card(&nvml, card, records);
  }
}
