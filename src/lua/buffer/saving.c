#include "lua/buffer/saving.h"

#include "core/queue/transfer.h"
#include "format/format.h"
#include "format/jpeg.h"
#include "lua/buffer/arguments.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"

#include <stdlib.h>
#include <string.h>

/* While it is written, the names and the buffers are on the stack, two by two from `first`. */
typedef struct {
  gpu_state *state;
  const char *path; /* NULL for a string */
  const gpu_codec *codec;
  gpu_contents contents;
  int first;
} saving;

static bool fetch(const gpu_array *array, size_t start, size_t bytes, void *to, gpu_error *error) {
  return gpu_download(to, gpu_range_part(gpu_buffer_span(array->source), start, bytes), error);
}

static int check_quality(lua_State *L, const saving *job, int index) {
  bool is_jpeg = job->codec == &gpu_jpeg_codec, is_table = is_jpeg && lua_istable(L, index);
  /* A bare number would be meant as a JPEG's quality, so there it is no stray. */
  gpu_lua_check_no_more(L, index + is_table, is_jpeg ? GPU_STRAY_MESSAGE : GPU_STRAYS,
                        is_jpeg ? "options go in a table, as in { quality = 90 }"
                                : "only a JPEG has a quality");
  if (!is_table) return 0;
  gpu_lua_check_options(L, index, (const char *const[]){"quality", NULL});
  lua_pushliteral(L, "quality");
  if (lua_rawget(L, index) == LUA_TNIL) return 0;
  lua_Integer quality = lua_type(L, -1) == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
  if (quality < 1 || quality > 100)
    gpu_lua_bad_argument(L, index, "a quality from 1 to 100 expected, got %s",
                         luaL_tolstring(L, -1, NULL));
  return (int)quality;
}

static _Noreturn void refuse(lua_State *L, const saving *job, const char *reason) {
  gpu_lua_fail(L, GPU_NOT_SUPPORTED, "%s%s%s", job->path ? job->path : "", job->path ? ": " : "",
               reason);
}

static void check_path(lua_State *L, saving *job, int index) {
  gpu_lua_forbid(L, job->state->limits.no_files, "files");
  job->path = gpu_lua_check_text(L, index);
  job->codec = strchr(job->path, '.') ? gpu_format_named(job->path) : NULL;
  if (!job->codec) refuse(L, job, "the name must end in " GPU_FORMAT_LIST);
}

static void take_buffer(lua_State *L, saving *job, int index) {
  if (job->codec->has_names)
    refuse(L, job, "that format holds buffers by name; use gpu.save(path, { name = b })");
  job->first = lua_gettop(L) + 1;
  job->contents.count = 1;
  lua_pushliteral(L, "");
  lua_pushvalue(L, index);
}

static void take_table(lua_State *L, saving *job, int index) {
  if (!job->codec->has_names)
    refuse(L, job, "that format holds one buffer; a table needs .npz or .safetensors");
  job->first = lua_gettop(L) + 1;
  for (lua_pushnil(L); lua_next(L, index); lua_pushvalue(L, -2)) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (lua_type(L, -2) != LUA_TSTRING)
      gpu_lua_bad_argument(L, index, "names expected as keys, got a %s", luaL_typename(L, -2));
    const char *name = lua_tostring(L, -2);
    if (!gpu_lua_test(L, job->state, lua_gettop(L), GPU_SLOT_BUFFER))
      gpu_lua_bad_argument(L, index, "buffer expected for '%.200s', got %s", name,
                           gpu_lua_type_name(L, lua_gettop(L)));
    if (++job->contents.count > GPU_MOST_ARRAYS) refuse(L, job, "a file has at most 65,536 arrays");
  }
}

static int compare_names(const void *a, const void *b) {
  return gpu_name_compare(((const gpu_array *)a)->name, ((const gpu_array *)b)->name);
}

/* A dense buffer is later read in pieces. A picture, or a view with strides, is read now. */
static gpu_array *gather(lua_State *L, saving *job, const char *function) {
  gpu_state *state = job->state;
  int count = (int)job->contents.count;
  gpu_array *arrays = *gpu_lua_scratch(L, state, ((size_t)count + 1) * sizeof *arrays);
  job->contents.arrays = arrays;
  for (int i = 0, index = job->first; i < count; i++, index += 2) {
    gpu_buffer *buffer = gpu_lua_check_buffer(L, state, index + 1);
    gpu_lua_check_constant(L, state, buffer->block, function);
    arrays[i] = (gpu_array){
        {lua_tostring(L, index), lua_rawlen(L, index)}, buffer->layout, NULL, fetch, buffer};
  }
  gpu_error error;
  if (!gpu_format_accepts(job->codec, &job->contents, &error)) refuse(L, job, error.text);
  for (int i = 0; i < count; i++) {
    const gpu_buffer *buffer = arrays[i].source;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (job->codec->is_picture || buffer->strided || buffer->bytes == 0)
      arrays[i].data = gpu_lua_download(L, state, job->first + 2 * i + 1);
  }
  return arrays;
}

/* Whatever allocates can run a finalizer, so this comes last before the buffers are read. */
static void make_ready(lua_State *L, const saving *job) {
  int end = job->first + 2 * (int)job->contents.count;
  for (int index = job->first + 1; index < end; index += 2) gpu_lua_range(L, job->state, index);
  for (int index = job->first + 1; index < end; index += 2)
    gpu_lua_check_buffer(L, job->state, index);
}

static int finish(lua_State *L, saving *job) {
  gpu_array *arrays = gather(L, job, job->path ? "save" : "encode");
  qsort(arrays, job->contents.count, sizeof *arrays, compare_names);
  void **owner = gpu_lua_scratch(L, job->state, 0);
  gpu_lua_make_room(L, job->state, GPU_FORMAT_ROOM);
  gpu_text text = {0};
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    make_ready(L, job);
    if (job->path ? gpu_format_save(job->codec, &job->contents, job->path, &error)
                  : gpu_format_encode(job->codec, &job->contents, &text, &error))
      break;
    gpu_text_free(&text);
    if (error.kind != GPU_OUT_OF_MEMORY || attempt > 0) return gpu_lua_file_failure(L, &error);
    gpu_lua_reclaim(L, job->state);
  }
  *owner = text.data;
  if (job->path) {
    lua_pushboolean(L, true);
  } else {
    gpu_lua_make_room(L, job->state, text.size);
    lua_pushlstring(L, text.data, text.size);
  }
  return 1;
}

int gpu_lua_save(lua_State *L) {
  saving job = {.state = gpu_lua_state(L)};
  check_path(L, &job, 1);
  if (!lua_istable(L, 2) && !gpu_lua_test(L, job.state, 2, GPU_SLOT_BUFFER))
    gpu_lua_bad_argument(L, 2, "table of buffers expected, got %s", gpu_lua_type_name(L, 2));
  job.contents.quality = check_quality(L, &job, 3);
  (lua_istable(L, 2) ? take_table : take_buffer)(L, &job, 2);
  return finish(L, &job);
}

static int save(lua_State *L) {
  saving job = {.state = gpu_lua_state(L)};
  gpu_lua_check_buffer(L, job.state, 1);
  check_path(L, &job, 2);
  job.contents.quality = check_quality(L, &job, 3);
  take_buffer(L, &job, 1);
  return finish(L, &job);
}

static int encode(lua_State *L) {
  saving job = {.state = gpu_lua_state(L)};
  gpu_lua_check_buffer(L, job.state, 1);
  job.codec = gpu_format_named(gpu_lua_check_text(L, 2));
  if (!job.codec || job.codec->has_names)
    gpu_lua_bad_argument(L, 2, "\"npy\", \"png\" or \"jpg\" expected, got \"%.40s\"",
                         lua_tostring(L, 2));
  job.contents.quality = check_quality(L, &job, 3);
  take_buffer(L, &job, 1);
  return finish(L, &job);
}

const luaL_Reg gpu_saving_methods[] = {{"save", save}, {"encode", encode}, {NULL, NULL}};
