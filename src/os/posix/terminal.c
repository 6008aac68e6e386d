#include "os/terminal.h"

#include "os/os.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Only a locale that names another encoding says no: containers often set none at all. */
static bool takes_utf8(void) {
  static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
  char locale[128];
  for (size_t i = 0; i < GPU_COUNT(names); i++)
    if (gpu_os_variable(names[i], locale, sizeof locale) && locale[0])
      return !strchr(locale, '.') || strstr(locale, "UTF") || strstr(locale, "utf");
  return true;
}

gpu_os_terminal gpu_os_find_terminal(void) {
  struct winsize size = {0};
  bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return (gpu_os_terminal){size.ws_col, size.ws_row, is_terminal, takes_utf8()};
}
