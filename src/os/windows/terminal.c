#include "os/terminal.h"

#include "os/windows/private.h"

#define TAKES_ESCAPES 4 /* ENABLE_VIRTUAL_TERMINAL_PROCESSING, which older headers lack */

gpu_os_terminal gpu_os_find_terminal(void) {
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  CONSOLE_SCREEN_BUFFER_INFO about;
  DWORD mode = 0;
  if (!GetConsoleMode(output, &mode) || !GetConsoleScreenBufferInfo(output, &about))
    return (gpu_os_terminal){.takes_utf8 = true};
  return (gpu_os_terminal){about.srWindow.Right - about.srWindow.Left + 1,
                           about.srWindow.Bottom - about.srWindow.Top + 1,
                           SetConsoleMode(output, mode | TAKES_ESCAPES) != 0,
                           GetConsoleOutputCP() == CP_UTF8};
}
