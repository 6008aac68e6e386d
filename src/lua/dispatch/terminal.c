#include "lua/dispatch/terminal.h"

#include "lua/planner/planner.h"
#include "os/terminal.h"

#include <stdlib.h>
#include <string.h>

#define MOST_CHARACTERS 500 /* along a side */
#define TEXT_SIZE 64

static const char *variable(const char *name, char value[TEXT_SIZE]) {
  return gpu_os_variable(name, value, TEXT_SIZE) ? value : "";
}

static uint64_t side(const char *name, int measured, int usual) {
  char value[TEXT_SIZE];
  long given = strtol(variable(name, value), NULL, 10);
  return gpu_smaller((size_t)(given > 0      ? given
                              : measured > 0 ? measured
                                             : usual),
                     MOST_CHARACTERS);
}

static uint64_t count_colors(const gpu_os_terminal *found) {
  char value[TEXT_SIZE];
  if (variable("NO_COLOR", value)[0]) return 0;
  bool is_forced = variable("FORCE_COLOR", value)[0];
  if (!is_forced && (!found->takes_escapes || strcmp(variable("TERM", value), "dumb") == 0))
    return 0;
  const char *depth = variable("COLORTERM", value);
  return strcmp(depth, "truecolor") == 0 || strcmp(depth, "24bit") == 0 ? 1 << 24 : 256;
}

static int terminal(lua_State *L) {
  gpu_os_terminal found = gpu_os_find_terminal();
  lua_createtable(L, 0, 4);
  gpu_lua_set_integer(L, "columns", side("COLUMNS", found.columns, 80));
  gpu_lua_set_integer(L, "rows", side("LINES", found.rows, 24));
  gpu_lua_set_integer(L, "colors", count_colors(&found));
  gpu_lua_set_boolean(L, "is_ascii", !found.takes_utf8);
  return 1;
}

static int draw(lua_State *L) {
  gpu_planner_call(L, gpu_lua_state(L), "gpu.drawing", "text", 1);
  (void)fwrite(lua_tostring(L, -1), 1, lua_rawlen(L, -1), stdout);
  (void)fflush(stdout);
  return 0;
}

const luaL_Reg gpu_terminal_primitives[] = {{"terminal", terminal}, {"draw", draw}, {NULL, NULL}};
