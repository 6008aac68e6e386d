/* The parsers that are written in C, as functions of Lua. */
#include "core/cache.h"
#include "core/device/probe.h"
#include "core/device/verdict.h"
#include "format/format.h"
#include "os/machine.h"
#include "os/pe.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int probes;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool __wrap_gpu_probe_run(const char *action, const char *backend, const char *const *sources,
                          double seconds, gpu_os_child *child, gpu_error *error) {
  (void)action, (void)backend, (void)sources, (void)seconds, (void)error;
  *child = (gpu_os_child){.timed_out = true};
  probes++;
  return true;
}

bool __wrap_gpu_opencl_load(const gpu_backend *backend, const char *const *sources,
                            gpu_records *notes, gpu_listing *listing, gpu_error *error) {
  (void)backend;
  (void)sources, (void)notes, (void)listing;
  return gpu_fail(error, GPU_NO_DEVICE, "no driver is opened");
}

void *__real_gpu_os_library_open(const char *name, gpu_error *error);

void *__wrap_gpu_os_library_open(const char *name, gpu_error *error) {
  if (strstr(name, "libz.") || strstr(name, "libturbojpeg.") || strstr(name, "libpng"))
    return __real_gpu_os_library_open(name, error);
  gpu_error_set(error, GPU_NO_DEVICE, "%s is not opened", name);
  return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static gpu_bytes check_bytes(lua_State *L, int index) {
  gpu_bytes bytes;
  bytes.data = luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

static bool read_all(gpu_reader *reader, uint64_t *total, gpu_error *error) {
  static unsigned char piece[GPU_PIECE];
  for (size_t i = 0; i < reader->catalog.count; i++) {
    const gpu_stored *array = &reader->catalog.arrays[i];
    *total += array->bytes;
    for (size_t done = 0; !reader->catalog.pixels && (done == 0 || done < array->bytes);
         done += GPU_PIECE)
      if (!gpu_reader_read(reader, array, done, gpu_smaller(array->bytes - done, GPU_PIECE), piece,
                           error))
        return false;
  }
  return true;
}

/* Gives the bytes of all the arrays in a file's text, or nil and the reason. It works on a copy
 * with nothing after it, so that a sanitizer sees a read past its end. */
static int decode(lua_State *L) {
  gpu_bytes file = check_bytes(L, 1);
  char *copy = malloc(file.size > 0 ? file.size : 1);
  if (!copy) return luaL_error(L, "not enough memory");
  gpu_reader reader;
  gpu_error error;
  uint64_t total = 0;
  bool ok = gpu_reader_open(&reader, NULL,
                            (gpu_name){memcpy(copy, file.data, file.size), file.size}, 0, &error) &&
            read_all(&reader, &total, &error);
  gpu_reader_close(&reader);
  free(copy);
  if (ok) {
    lua_pushinteger(L, (lua_Integer)total);
    return 1;
  }
  if (error.kind != GPU_FILE_ERROR) return luaL_error(L, "%s", error.text);
  lua_pushnil(L);
  lua_pushstring(L, error.text);
  return 2;
}

static int cache_get(lua_State *L) {
  size_t size = 0;
  char *value = gpu_cache_get(luaL_checkstring(L, 1), check_bytes(L, 2), &size);
  if (!value) return 0;
  lua_pushlstring(L, value, size);
  free(value);
  return 1;
}

static int cache_put(lua_State *L) {
  lua_pushboolean(L, gpu_cache_put(luaL_checkstring(L, 1), check_bytes(L, 2), check_bytes(L, 3)));
  return 1;
}

/* Gives whether the verdict in a cache folder was used, and what it says of skipped drivers. */
static int verdict(lua_State *L) {
  static gpu_session session = {.probe_seconds = 10};
  static gpu_listing listing;
  gpu_error error;
  snprintf(session.cache, sizeof session.cache, "%s", luaL_checkstring(L, 1));
  listing.skipped[0] = '\0';
  probes = 0;
  gpu_verdict_load(&session, &listing, &error);
  lua_pushboolean(L, probes == 0);
  lua_pushstring(L, listing.skipped);
  return 2;
}

static int library_fits(lua_State *L) {
  gpu_error error;
  lua_pushboolean(L, gpu_os_library_fits(luaL_checkstring(L, 1), &error));
  return 1;
}

static bool list_import(const char *library, const char *function, void *list) {
  gpu_text_format(list, "%s ", function ? function : library);
  return false;
}

/* The copy has nothing after it, so that a sanitizer sees a read past its end. */
static int imports(lua_State *L) {
  gpu_bytes image = check_bytes(L, 1);
  gpu_text list = {0};
  char *copy = malloc(image.size > 0 ? image.size : 1);
  if (!copy) return luaL_error(L, "not enough memory");
  gpu_pe_imports(memcpy(copy, image.data, image.size), image.size, list_import, &list);
  free(copy);
  lua_pushlstring(L, list.data, list.size);
  gpu_text_free(&list);
  return 1;
}

/* Ends the process after some seconds, unless it is called again. */
static int set_alarm(lua_State *L) {
  alarm((unsigned)luaL_checkinteger(L, 1));
  return 0;
}

int luaopen_parsers(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", decode},
                                       {"cache_get", cache_get},
                                       {"cache_put", cache_put},
                                       {"verdict", verdict},
                                       {"library_fits", library_fits},
                                       {"imports", imports},
                                       {"alarm", set_alarm},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
