#include "lua/planner/inside/machine.h"

#include "backend/gl/report.h"
#include "backend/inspect.h"
#include "backend/lapack.h"
#include "cluster/library.h"
#include "core/device/choice.h"
#include "core/device/probe.h"
#include "core/device/registry.h"
#include "core/device/verdict.h"
#include "format/libpng.h"
#include "format/turbojpeg.h"
#include "format/zlib.h"
#include "lua/state.h"
#include "os/elf.h"
#include "os/machine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TRIAL_PATIENCE 3 /* a trial also compiles, so it gets this many times a probe's limit */

typedef void (*question)(lua_State *L, gpu_records *answer);

static void record_value(gpu_records *answer, const char *kind, const char *key, const char *text) {
  gpu_record_start(answer, kind);
  gpu_record_text(answer, key, text);
  gpu_record_end(answer);
}

static void note_card(const gpu_os_card *card, void *answer) {
  gpu_record_start(answer, "cards");
  gpu_record_text(answer, "address", card->address);
  gpu_record_text(answer, "name", card->name);
  gpu_record_integer(answer, "vendor", card->vendor);
  gpu_record_integer(answer, "device", card->device);
  gpu_record_integer(answer, "class", card->kind);
  gpu_record_text(answer, "driver", card->driver);
  gpu_record_text(answer, "driver_version", card->driver_version);
  gpu_record_text(answer, "driver_date", card->driver_date);
  if (card->problem) gpu_record_integer(answer, "problem", card->problem);
  gpu_record_end(answer);
}

static void note_variable(const char *entry, void *answer) {
  if (gpu_variable_matters(entry)) record_value(answer, "variables", "entry", entry);
}

static void note_drivers(gpu_records *answer) {
  gpu_error ignored;
  gpu_opencl_drivers *drivers = gpu_allocate(sizeof *drivers, &ignored);
  answer->text.failed |= !drivers;
  if (drivers) gpu_opencl_scan(drivers, true);
  for (int i = 0; drivers && i < drivers->count; i++) {
    gpu_record_start(answer, "drivers");
    gpu_record_text(answer, "name", drivers->items[i].name);
    gpu_record_text(answer, "source", drivers->items[i].source);
    gpu_record_text(answer, "unused", drivers->items[i].unused);
    gpu_record_end(answer);
  }
  free(drivers);
}

static void describe(lua_State *L, gpu_records *answer) {
  const gpu_state *state = lua_touserdata(L, 1);
  gpu_os_system system;
  gpu_os_describe(&system);
  gpu_record_start(answer, "run");
  gpu_record_text(answer, "version", GPU_VERSION);
  gpu_record_text(answer, "name", system.name);
  gpu_record_text(answer, "release", system.release);
  gpu_record_text(answer, "processor", system.processor);
  gpu_record_text(answer, "program", gpu_os_processor);
  gpu_record_text(answer, "folder", system.folder);
  gpu_record_text(answer, "loader", GPU_OPENCL_LOADER);
  gpu_record_text(answer, "selector", state->selector);
  gpu_record_flag(answer, "probe", state->session.probe_seconds > 0);
  for (int index = 0; index < GPU_BACKEND_COUNT; index++)
    gpu_record_flag(answer, gpu_backends[index]->name, state->session.backends & 1u << index);
  gpu_record_end(answer);
  gpu_os_cards(note_card, answer);
  gpu_os_variables(note_variable, answer);
  note_drivers(answer);
}

static void variable(lua_State *L, gpu_records *answer) {
  char value[GPU_PATH_SIZE];
  if (gpu_os_variable(luaL_checkstring(L, 1), value, sizeof value))
    record_value(answer, "run", "value", value);
}

static bool note_path(const char *path, void *answer) {
  record_value(answer, "paths", "path", path);
  return false;
}

static void glob(lua_State *L, gpu_records *answer) {
  gpu_os_glob(luaL_checkstring(L, 1), note_path, answer);
}

static void library(lua_State *L, gpu_records *answer) {
  char path[GPU_PATH_SIZE];
  gpu_error error;
  if (!gpu_os_library_find(luaL_checkstring(L, 1), path)) return;
  record_value(answer, "run", "path", path);
  char real[GPU_PATH_SIZE];
  gpu_elf_real_path(path, real);
  record_value(answer, "run", "real", real);
  if (!gpu_os_library_fits(path, &error)) record_value(answer, "run", "error", error.text);
}

static void note_installed(const char *name, const char *const *files, gpu_records *answer) {
  char path[GPU_PATH_SIZE];
  for (; files && *files; files++) {
    if (!gpu_os_library_find(*files, path)) continue;
    gpu_inspect_library(name, path, NULL, answer);
    return;
  }
}

/* What a cluster can use. Most machines need none, so only those that exist are listed. */
static void transports(lua_State *L, gpu_records *answer) {
  (void)L;
  for (int kind = 0; kind < GPU_MPI_KINDS; kind++)
    note_installed(gpu_mpi_kinds[kind].name, gpu_mpi_kinds[kind].files, answer);
  for (int index = 0; index < GPU_BACKEND_COUNT; index++)
    note_installed(gpu_backends[index]->nccl_name, gpu_backends[index]->nccl_files, answer);
}

static void node(lua_State *L, gpu_records *answer) {
  gpu_os_node file;
  gpu_os_node_examine(luaL_checkstring(L, 1), &file);
  gpu_record_start(answer, "run");
  gpu_record_flag(answer, "denied", file.refusal != 0);
  if (file.refusal) gpu_record_text(answer, "refusal", file.refusal == EPERM ? "EPERM" : "EACCES");
  gpu_record_integer(answer, "mode", file.mode);
  gpu_record_flag(answer, "mode_allows", file.mode_allows);
  gpu_record_text(answer, "group", file.group);
  gpu_record_end(answer);
}

static void survey(lua_State *L, gpu_records *answer) {
  gpu_error error;
  if (gpu_verdict_renew(lua_touserdata(L, 1), answer, &error)) return;
  gpu_text_free(&answer->text);
  record_value(answer, "run", "unstarted", error.text);
}

static void probe(lua_State *L, gpu_records *answer) {
  const gpu_session *session = lua_touserdata(L, 1);
  double seconds = session->probe_seconds * (lua_isinteger(L, 2) ? TRIAL_PATIENCE : 1);
  const char *sources[GPU_MAX_DRIVERS + 2] = {NULL};
  for (int i = 0; i <= GPU_MAX_DRIVERS && 4 + i <= lua_gettop(L); i++)
    sources[i] = lua_tostring(L, 4 + i);
  gpu_os_child child;
  gpu_error error;
  if (gpu_probe_run(lua_tostring(L, 2), lua_tostring(L, 3), sources, seconds, &child, &error))
    gpu_probe_record(&child, seconds, answer);
  else
    record_value(answer, "run", "unstarted", error.text);
  gpu_text_free(&child.report);
}

static void here(lua_State *L, gpu_records *answer) {
  int index = (int)luaL_checkinteger(L, 2) - 1, position = (int)luaL_optinteger(L, 3, 0);
  gpu_error error;
  const gpu_loaded *loaded = gpu_registry_load(lua_touserdata(L, 1), index, &error);
  if (!loaded) {
    record_value(answer, "run", "error", error.text);
  } else if (position >= 1 && position <= loaded->listing.count) {
    gpu_os_host_save();
    gpu_inspect_device(loaded->listing.devices[position - 1], gpu_registry_open, answer);
    gpu_os_host_restore();
  } else {
    gpu_inspect_listing(&loaded->listing, &loaded->failure, answer);
  }
}

static void blas(lua_State *L, gpu_records *answer) {
  gpu_error ignored;
  const gpu_loaded *loaded =
      gpu_registry_load(lua_touserdata(L, 1), (int)luaL_checkinteger(L, 2) - 1, &ignored);
  if (!loaded) return;
  gpu_os_host_save();
  gpu_inspect_blas(&loaded->listing, answer);
  gpu_os_host_restore();
}

static void gl(lua_State *L, gpu_records *answer) {
  const gpu_state *state = lua_touserdata(L, 1);
  gpu_error ignored;
  const gpu_loaded *loaded =
      gpu_registry_load(&state->session, (int)luaL_checkinteger(L, 2) - 1, &ignored);
  if (!loaded || !gpu_lua_allows_gl(state)) return;
  gpu_os_host_save();
  gpu_gl_report(&loaded->listing, gpu_registry_open, answer);
  gpu_os_host_restore();
}

/* The libraries that belong to no backend. */
static void libraries(lua_State *L, gpu_records *answer) {
  (void)L;
  gpu_libpng png;
  gpu_turbojpeg jpeg;
  gpu_zlib zlib;
  gpu_error error;
  char path[GPU_PATH_SIZE];
  bool found = gpu_libpng_open(&png, &error);
  if (found) gpu_symbol_path(&png.png_get_libpng_ver, path);
  gpu_inspect_library("libpng", found ? path : NULL, &error, answer);
  found = gpu_turbojpeg_open(&jpeg, &error);
  if (found) gpu_symbol_path(&jpeg.tjDestroy, path);
  gpu_inspect_library("TurboJPEG", found ? path : NULL, &error, answer);
  found = gpu_zlib_open(&zlib, &error);
  if (found) gpu_symbol_path(&zlib.inflate, path);
  gpu_inspect_library("zlib", found ? path : NULL, &error, answer);
  gpu_inspect_library("LAPACK", gpu_lapack_find(path, &error) ? path : NULL, &error, answer);
}

static void choose(lua_State *L, gpu_records *answer) {
  gpu_state *state = lua_touserdata(L, 1);
  unsigned allowed = state->session.backends;
  state->session.backends &= (unsigned)luaL_checkinteger(L, 2);
  gpu_error error;
  const gpu_context *chosen = gpu_choice_select(&state->session, state->selector, &error);
  state->session.backends = allowed;
  if (chosen) record_value(answer, "run", "id", chosen->device->id);
}

static int free_answer(lua_State *L) {
  gpu_text_free(&((gpu_records *)lua_touserdata(L, 1))->text);
  return 0;
}

static int ask(lua_State *L) {
  gpu_records *answer = lua_touserdata(L, lua_upvalueindex(2));
  gpu_text_free(&answer->text);
  (*(const question *)lua_touserdata(L, lua_upvalueindex(1)))(L, answer);
  if (answer->text.failed) return luaL_error(L, "not enough memory");
  lua_pushlstring(L, answer->text.data, answer->text.size);
  return 1;
}

void gpu_native_push_machine(lua_State *L) {
  static const struct {
    const char *name;
    question answer;
  } questions[] = {{"transports", transports},
                   {"describe", describe},
                   {"variable", variable},
                   {"glob", glob},
                   {"library", library},
                   {"node", node},
                   {"survey", survey},
                   {"probe", probe},
                   {"here", here},
                   {"choose", choose},
                   {"blas", blas},
                   {"gl", gl},
                   {"libraries", libraries}};
  /* One owner holds the latest answer, so that no Lua error can leak it. */
  memset(lua_newuserdatauv(L, sizeof(gpu_records), 0), 0, sizeof(gpu_records));
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, free_answer);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_createtable(L, 0, GPU_COUNT(questions));
  for (size_t i = 0; i < GPU_COUNT(questions); i++) {
    lua_pushlightuserdata(L, (void *)&questions[i].answer);
    lua_pushvalue(L, -3);
    lua_pushcclosure(L, ask, 2);
    lua_setfield(L, -2, questions[i].name);
  }
  lua_remove(L, -2);
}
