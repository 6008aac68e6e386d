#include "lua/buffer/loading.h"

#include "format/format.h"
#include "lua/buffer/arguments.h"
#include "lua/buffer/create.h"
#include "lua/buffer/transfer.h"

#include <string.h>

typedef struct {
  gpu_state *state;
  gpu_context *context;
  gpu_reader *reader;
  unsigned char *piece, *turned; /* each has room for a piece of any array */
  gpu_error error;
} loading;

static int close_reader(lua_State *L) {
  gpu_reader_close(lua_touserdata(L, 1));
  return 0;
}

/* Pushes a reader that is marked to be closed. */
static gpu_reader *push_reader(lua_State *L) {
  gpu_reader *reader = memset(lua_newuserdatauv(L, sizeof *reader, 0), 0, sizeof *reader);
  lua_createtable(L, 0, 2);
  luaL_setfuncs(
      L, (const luaL_Reg[]){{"__close", close_reader}, {"__gc", close_reader}, {NULL, NULL}}, 0);
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return reader;
}

/* Puts elements whose first index varies fastest in row-major order. */
static void turn(const gpu_stored *array, const unsigned char *from, unsigned char *to) {
  const gpu_layout *layout = &array->layout;
  size_t size = gpu_type_sizes[layout->type];
  size_t strides[GPU_MAX_RANK] = {0}, index[GPU_MAX_RANK] = {0}, stride = size, offset = 0;
  for (int d = layout->rank - 1; d >= 0; d--) {
    strides[d] = stride;
    stride *= layout->shape[d];
  }
  for (size_t next = 0; next < array->bytes; next += size) {
    memcpy(to + offset, from + next, size);
    for (int d = 0; d < layout->rank; d++) {
      offset += strides[d];
      if (++index[d] < layout->shape[d]) break;
      offset -= strides[d] * index[d];
      index[d] = 0;
    }
  }
}

/* The same on the device, for the buffer on top, which it replaces. */
static void turn_on_device(lua_State *L, const loading *job, const gpu_layout *layout) {
  int stored = lua_gettop(L);
  ptrdiff_t strides[GPU_MAX_RANK] = {1};
  for (int d = 1; d < layout->rank; d++)
    strides[d] = strides[d - 1] * (ptrdiff_t)layout->shape[d - 1];
  gpu_lua_push_view(L, job->state, stored, layout, 0, strides);
  gpu_lua_push_buffer(L, job->state, job->context, layout, false);
  gpu_lua_copy(L, job->state, stored + 2, stored + 1);
  gpu_buffer_discard(lua_touserdata(L, stored));
  lua_replace(L, stored);
  lua_settop(L, stored);
}

static bool push_array(lua_State *L, loading *job, const gpu_stored *array) {
  gpu_lua_push_buffer(L, job->state, job->context, &array->layout, false);
  int buffer = lua_gettop(L);
  if (job->reader->catalog.pixels) {
    gpu_lua_upload(L, job->state, buffer, job->reader->catalog.pixels);
    return true;
  }
  bool turns = array->fortran_order && array->layout.rank > 1, is_whole = array->bytes <= GPU_PIECE;
  for (size_t done = 0; done == 0 || done < array->bytes; done += GPU_PIECE) {
    size_t bytes = gpu_smaller(array->bytes - done, GPU_PIECE);
    if (!gpu_reader_read(job->reader, array, done, bytes, job->piece, &job->error)) {
      gpu_buffer_discard(lua_touserdata(L, buffer));
      return false;
    }
    if (turns && is_whole) turn(array, job->piece, job->turned);
    gpu_lua_write_span(L, job->state, buffer, done, bytes,
                       turns && is_whole ? job->turned : job->piece);
  }
  if (turns && !is_whole) turn_on_device(L, job, &array->layout);
  return true;
}

static int load_from(lua_State *L, gpu_state *state, gpu_context *context, const char *path,
                     gpu_name bytes) {
  loading job = {.state = state, .context = context, .reader = push_reader(L)};
  gpu_lua_make_room(L, state, GPU_FORMAT_ROOM);
  for (int attempt = 0; !gpu_reader_open(job.reader, path, bytes, state->limits.memory, &job.error);
       attempt++) {
    gpu_reader_close(job.reader);
    if (job.error.kind != GPU_OUT_OF_MEMORY || attempt > 0)
      return gpu_lua_file_failure(L, &job.error);
    gpu_lua_reclaim(L, state);
  }
  const gpu_catalog *catalog = &job.reader->catalog;
  size_t room = 1;
  for (size_t i = 0; i < catalog->count && !catalog->pixels; i++)
    room = gpu_smaller((size_t)gpu_larger(room, catalog->arrays[i].bytes), GPU_PIECE);
  job.piece = *gpu_lua_scratch(L, state, 2 * room);
  job.turned = job.piece + room;
  if (!job.reader->codec->has_names)
    return push_array(L, &job, catalog->arrays) ? 1 : gpu_lua_file_failure(L, &job.error);
  lua_createtable(L, 0, (int)catalog->count);
  for (const gpu_stored *array = catalog->arrays; array < catalog->arrays + catalog->count;
       array++) {
    lua_pushlstring(L, array->name.text, array->name.size);
    if (!push_array(L, &job, array)) return gpu_lua_file_failure(L, &job.error);
    lua_rawset(L, -3);
  }
  return 1;
}

int gpu_make_load(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  gpu_lua_forbid(L, state->limits.no_files, "files");
  const char *path = gpu_lua_check_text(L, first);
  gpu_lua_check_no_more(L, first + 1, GPU_STRAYS, "convert the result, or call device:load");
  return load_from(L, state, context, path, (gpu_name){0});
}

int gpu_make_decode(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  luaL_checktype(L, first, LUA_TSTRING);
  gpu_lua_check_no_more(L, first + 1, GPU_STRAYS, "convert the result, or call device:decode");
  return load_from(L, state, context, NULL,
                   (gpu_name){lua_tostring(L, first), lua_rawlen(L, first)});
}
