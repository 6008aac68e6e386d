/* gpu.native: what bundled Lua may ask of C. lua/meta/native.lua describes it. */
#include "lua/planner/inside/native.h"

#include "core/cache.h"
#include "core/device/choice.h"
#include "lua/planner/inside/machine.h"
#include "lua/planner/resource.h"
#include "lua/state.h"

#include <errno.h>
#include <string.h>

static int free_texts(lua_State *L) {
  gpu_compiled *texts = lua_touserdata(L, 1);
  gpu_text_free(&texts->binary);
  gpu_text_free(&texts->log);
  gpu_text_free(&texts->report);
  return 0;
}

/* Pushes an owner for what C allocates, so that no Lua error can leak it. */
static gpu_compiled *push_owner(lua_State *L) {
  gpu_compiled *texts = memset(lua_newuserdatauv(L, sizeof *texts, 0), 0, sizeof *texts);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, free_texts);
  lua_setfield(L, -2, "__close");
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return texts;
}

static void push_text(lua_State *L, const gpu_text *text) {
  lua_pushlstring(L, text->data, text->size);
}

static int fail(lua_State *L, const gpu_error *error) {
  lua_createtable(L, 0, 2);
  gpu_lua_set_text(L, "kind", gpu_error_name(error->kind));
  gpu_lua_set_text(L, "message", error->text);
  return lua_error(L);
}

static gpu_bytes check_bytes(lua_State *L, int index) {
  gpu_bytes bytes;
  bytes.data = luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

static int bundled(lua_State *L) {
  const gpu_resource *file = gpu_resource_find(luaL_checkstring(L, 1));
  if (!file) return 0;
  lua_pushlstring(L, (const char *)file->data, file->size);
  return 1;
}

static int resource(lua_State *L) {
  lua_pushfstring(L, "kernels/%s", luaL_checkstring(L, 1));
  lua_replace(L, 1);
  return bundled(L);
}

static int read_file(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  size_t limit = (size_t)luaL_checkinteger(L, 2);
  gpu_text *text = &push_owner(L)->binary;
  gpu_error error;
  text->data = gpu_os_file_read(path, limit, &text->size, &error);
  if (text->data) {
    push_text(L, text);
    return 1;
  }
  if (error.kind != GPU_FILE_ERROR) return fail(L, &error);
  lua_pushnil(L);
  lua_pushstring(L, error.text);
  lua_pushboolean(L, error.code == EFBIG);
  return 3;
}

static int cache_get(lua_State *L) {
  const gpu_context *context = lua_touserdata(L, 1);
  gpu_bytes key = check_bytes(L, 2);
  gpu_text *text = &push_owner(L)->binary;
  text->data = gpu_cache_get(context->session->cache, key, &text->size);
  if (text->data) push_text(L, text);
  return text->data != NULL;
}

static int cache_put(lua_State *L) {
  const gpu_context *context = lua_touserdata(L, 1);
  lua_pushboolean(L, gpu_cache_put(context->session->cache, check_bytes(L, 2), check_bytes(L, 3)));
  return 1;
}

/* The strings stay in the table, and the array on the stack. */
static gpu_strings get_strings(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  gpu_strings list = {NULL, (int)lua_rawlen(L, -1)};
  list.items = lua_newuserdatauv(L, (size_t)list.count * sizeof(char *), 0);
  for (int i = 0; i < list.count; i++) {
    lua_rawgeti(L, -2, i + 1);
    list.items[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  return list;
}

/* A vendor's compiler ends the process when it cannot get memory. PoCL 3.1 takes 385 MiB of address
 * space for its first program, most of which it never touches. */
static bool check_room(const gpu_device *device, gpu_error *error) {
  size_t mebibytes = device->type == GPU_TYPE_CPU ? 400 : 100;
  return gpu_os_has_room(mebibytes << 20) ||
         gpu_fail(error, GPU_OUT_OF_MEMORY,
                  "compiling for %s needs %zu MiB of free address space; free some buffers, or "
                  "raise the process's limit",
                  device->id, mebibytes);
}

static int compile(lua_State *L) {
  gpu_context *context = lua_touserdata(L, 1);
  gpu_source source;
  lua_getfield(L, 2, "text");
  source.text = lua_tostring(L, -1);
  lua_getfield(L, 2, "file");
  source.file = lua_tostring(L, -1);
  source.options = get_strings(L, 2, "options");
  source.names = get_strings(L, 2, "names");
  source.header_names = get_strings(L, 2, "header_names");
  source.header_texts = get_strings(L, 2, "header_texts");
  gpu_compiled *compiled = push_owner(L);
  gpu_error error;
  if (!check_room(context->device, &error)) return fail(L, &error);
  gpu_os_host_save();
  bool ok = context->backend->compile(context->device, &source, compiled, &error);
  gpu_os_host_restore();
  if (!ok && error.kind != GPU_COMPILE_ERROR) return fail(L, &error);

  lua_createtable(L, 0, 3);
  push_text(L, &compiled->log);
  lua_setfield(L, -2, "log");
  push_text(L, &compiled->report);
  lua_setfield(L, -2, "report");
  if (ok)
    push_text(L, &compiled->binary);
  else
    lua_pushstring(L, error.text);
  lua_setfield(L, -2, ok ? "binary" : "failure");
  return 1;
}

static int opencl_route(lua_State *L) {
  const gpu_device *route = gpu_choice_opencl_route(lua_touserdata(L, 1));
  lua_pushstring(L, route ? route->id : NULL);
  return 1;
}

int gpu_native_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"bundled", bundled},
                                       {"resource", resource},
                                       {"read", read_file},
                                       {"cache_get", cache_get},
                                       {"cache_put", cache_put},
                                       {"compile", compile},
                                       {"opencl_route", opencl_route},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  gpu_native_push_machine(L);
  lua_setfield(L, -2, "machine");
  gpu_lua_set_text(L, "build_id", gpu_build_id);
  return 1;
}
