#include "os/posix/private.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_line(const char *folder, const char *name, char *line, int size) {
  char path[GPU_PATH_SIZE] = "";
  gpu_append(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, size, file)) line[0] = '\0';
  if (file) fclose(file);
}

static unsigned read_number(const char *folder, const char *name) {
  char line[32];
  read_line(folder, name, line, sizeof line);
  return (unsigned)strtoul(line, NULL, 16);
}

typedef struct {
  void (*visit)(const gpu_os_card *, void *);
  void *argument;
} visitor;

static bool examine(const char *folder, void *argument) {
  gpu_os_card card = {.kind = read_number(folder, "class") >> 8};
  bool bridge = card.kind == 0x0680;
  if (card.kind >> 8 != 0x03 && card.kind >> 8 != 0x12 && !bridge) return false;
  card.vendor = read_number(folder, "vendor");
  card.device = read_number(folder, "device");
  if (bridge && card.vendor != 0x10de) return false;
  gpu_append(card.address, sizeof card.address, "%s", strrchr(folder, '/') + 1);
  char link[GPU_PATH_SIZE] = "", target[GPU_PATH_SIZE] = "";
  gpu_append(link, sizeof link, "%s/driver", folder);
  const char *slash = readlink(link, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
  if (slash) gpu_append(card.driver, sizeof card.driver, "%s", slash + 1);
  read_line(link, "module/version", card.driver_version, sizeof card.driver_version);
  card.driver_version[strcspn(card.driver_version, "\n")] = '\0';
  const visitor *caller = argument;
  caller->visit(&card, caller->argument);
  return false;
}

void gpu_os_cards(void (*visit)(const gpu_os_card *card, void *argument), void *argument) {
  gpu_os_glob("/sys/bus/pci/devices/*", examine, &(visitor){visit, argument});
}

void gpu_os_describe(gpu_os_system *system) {
  gpu_posix_describe("linux", system);
}

void gpu_os_boot_stamp(char *text, size_t size) {
  char line[64];
  read_line("/proc/sys/kernel/random", "boot_id", line, sizeof line);
  gpu_append(text, size, "%s", line);
}
