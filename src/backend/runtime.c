#include "backend/runtime.h"

#include "os/elf.h"
#include "os/machine.h"

typedef struct {
  unsigned vendor;
  bool found;
} search;

static void note_card(const gpu_os_card *card, void *argument) {
  search *cards = argument;
  cards->found |= card->vendor == cards->vendor;
}

/* A container may hide the PCI bus, and WSL shows every vendor's card as /dev/dxg. */
static bool may_have_card(const gpu_runtime *runtime) {
  for (const char *const *sign = runtime->signs; *sign; sign++)
    if (gpu_os_glob(*sign, gpu_os_keep_path, NULL)) return true;
  search cards = {runtime->pci_vendor, gpu_os_glob("/dev/dxg", gpu_os_keep_path, NULL)};
  gpu_os_cards(note_card, &cards);
  return cards.found;
}

bool gpu_runtime_lacks_card(const gpu_runtime *runtime, char path[GPU_PATH_SIZE]) {
  char found[GPU_PATH_SIZE];
  path[0] = '\0';
  for (const char *const *name = runtime->names; *name; name++) {
    if (gpu_elf_is_loaded(*name)) return false;
    if (!gpu_os_library_find(*name, found)) continue;
    gpu_elf_real_path(found, path);
    return runtime->is_genuine(path) && !may_have_card(runtime);
  }
  return false;
}

void *gpu_runtime_open(const gpu_runtime *runtime, gpu_listing *listing, gpu_error *error) {
  char path[GPU_PATH_SIZE];
  if (!gpu_runtime_lacks_card(runtime, path)) return gpu_os_library_open_any(runtime->names, error);
  gpu_append(listing->library, sizeof listing->library, "%s", path);
  gpu_error_set(error, GPU_NO_DEVICE, "no %s card is present, so its runtime was not loaded",
                runtime->vendor);
  return NULL;
}
