#include "os/posix/private.h"

#include <sys/sysctl.h>

/* macOS brings the driver of every GPU that it runs on, so no card can be found that lacks one. */
void gpu_os_cards(void (*visit)(const gpu_os_card *card, void *argument), void *argument) {
  (void)visit;
  (void)argument;
}

static void append_setting(const char *name, char *text, size_t size) {
  char value[128] = "";
  size_t length = sizeof value - 1;
  if (sysctlbyname(name, value, &length, NULL, 0) == 0) gpu_append(text, size, "%s", value);
}

/* The release is the product's, as 14.5, and not the kernel's. */
void gpu_os_describe(gpu_os_system *system) {
  gpu_posix_describe("macos", system);
  system->release[0] = '\0';
  append_setting("kern.osproductversion", system->release, sizeof system->release);
}

void gpu_os_boot_stamp(char *text, size_t size) {
  append_setting("kern.bootsessionuuid", text, size);
}
