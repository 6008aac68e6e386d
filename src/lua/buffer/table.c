#include "lua/buffer/table.h"

#include "lua/buffer/element.h"
#include "lua/buffer/transfer.h"

#include <math.h>

#define BATCH 64         /* values pushed for each pop */
#define SLOT_BYTES 16    /* of one element in a table */
#define COMPLEX_BYTES 64 /* of one complex number, beside its slot */
#define TABLE_BYTES 96   /* at most what a table costs beside its elements */

/* A buffer's bytes come and go in pieces that stay in the processor's cache. */
#define PIECE_SIZE ((size_t)256 << 10)

void gpu_lua_measure_table(lua_State *L, int index, gpu_layout *layout) {
  int top = lua_gettop(L);
  luaL_checkstack(L, GPU_MAX_RANK + LUA_MINSTACK, NULL);
  layout->rank = 0;
  for (lua_pushvalue(L, index); lua_istable(L, -1); lua_geti(L, -1, 1)) {
    if (layout->rank == GPU_MAX_RANK)
      gpu_lua_bad_argument(L, index, "tables are nested more than %d deep", GPU_MAX_RANK);
    lua_Integer length = luaL_len(L, -1);
    luaL_argcheck(L, length >= 0, index, "a table has a negative length");
    layout->shape[layout->rank++] = (size_t)length;
    if (length == 0) break;
  }
  lua_settop(L, top);
  size_t bytes;
  luaL_argcheck(L, gpu_layout_bytes(layout, &bytes), index, "the size in bytes overflows");
}

typedef struct {
  lua_State *L;
  const gpu_state *state;
  int argument, buffer;
  const gpu_layout *layout;
  char *piece, *next, *end;
  size_t sent;
  size_t path[GPU_MAX_RANK]; /* the indices that lead to the value at hand */
  char place[GPU_LAYOUT_TEXT_SIZE];
} reader;

static const char *place(reader *from, int depth) {
  snprintf(from->place, sizeof from->place, "%s", depth ? " at " : "");
  for (int d = 0; d < depth; d++)
    gpu_append(from->place, sizeof from->place, "[%zu]", from->path[d]);
  return from->place;
}

/* Goes on through the table below the key on top. True if all keys came in order. */
static bool visit_keys(reader *from, int depth, lua_Integer expected, lua_Integer length) {
  lua_State *L = from->L;
  bool ordered = true;
  for (; lua_next(L, -2); lua_pop(L, 1), expected++) {
    lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    ordered &= key == expected;
    if (key > length) {
      from->path[depth] = (size_t)length + 1;
      gpu_lua_bad_argument(L, from->argument, "the table has a hole%s", place(from, depth + 1));
    }
    if (key <= 0 && lua_isinteger(L, -2))
      gpu_lua_bad_argument(L, from->argument, "a list from 1 expected%s, got one with index %lld",
                           place(from, depth), (long long)key);
    if (key <= 0 && length == 0)
      gpu_lua_bad_argument(L, from->argument, "a list expected%s, got a table with other keys",
                           place(from, depth));
  }
  return ordered;
}

/* The length of a table with a hole may stop at the hole. Keys past it follow the last elements
 * in a traversal, so a long table that is stored in order needs no second pass. */
static void check_for_holes(reader *from, int depth, lua_Integer length) {
  lua_State *L = from->L;
  if (length > BATCH) {
    lua_pushnil(L);
    bool starts_in_order = lua_next(L, -2) && lua_isinteger(L, -2) && lua_tointeger(L, -2) == 1;
    lua_pop(L, 2);
    lua_pushinteger(L, length - BATCH);
    if (visit_keys(from, depth, length - BATCH + 1, length) && starts_in_order) return;
  }
  lua_pushnil(L);
  visit_keys(from, depth, 1, length);
}

static void send_piece(reader *from) {
  gpu_error error;
  for (int attempt = 0;; attempt++) {
    gpu_range range = gpu_lua_range(from->L, from->state, from->buffer);
    range.offset += from->sent;
    range.bytes = (size_t)(from->next - from->piece);
    if (gpu_upload(range, from->piece, &error)) break;
    gpu_lua_recover(from->L, range.block->context, &error, attempt);
  }
  from->sent += (size_t)(from->next - from->piece);
  from->next = from->piece;
}

/* Converts `count` elements from `first` on, of the table at `table`, and pops what it pushes. */
static void read_batch(reader *from, int table, size_t first, size_t count, bool raw) {
  lua_State *L = from->L;
  gpu_type type = from->layout->type;
  size_t size = gpu_type_sizes[type];
  int (*get)(lua_State *, int, lua_Integer) = raw ? lua_rawgeti : lua_geti;
  char *next = from->next;
  for (size_t i = first; i < first + count; i++, next += size) {
    int kind = get(L, table, (lua_Integer)i);
    /* Below 2^53 an integer is exact as a double, so the usual case needs one question. */
    double value = kind == LUA_TNUMBER && type <= GPU_F64 ? lua_tonumber(L, -1) : NAN;
    if (type == GPU_F32 && fabs(value) < 0x1p53) {
      *(float *)next = (float)value;
    } else if (type == GPU_F64 && kind == LUA_TNUMBER) {
      *(double *)next = value;
    } else if (!gpu_lua_to_element(L, -1, type, next)) {
      int depth = from->layout->rank;
      from->path[depth - 1] = i;
      luaL_argerror(L, from->argument, gpu_lua_push_misfit(L, -1, type, place(from, depth)));
    }
  }
  lua_settop(L, table);
  from->next = next;
}

static void read_numbers(reader *from, size_t length, bool raw) {
  int table = lua_gettop(from->L);
  size_t size = gpu_type_sizes[from->layout->type];
  for (size_t done = 0, count; done < length; done += count) {
    if (from->next == from->end) send_piece(from);
    size_t room = (size_t)(from->end - from->next);
    count = length - done < BATCH ? length - done : BATCH;
    if (count * size > room) count = room / size;
    read_batch(from, table, done + 1, count, raw);
  }
}

/* Reads the value on top, and leaves it there. */
static void read_rows(reader *from, int depth) {
  lua_State *L = from->L;
  size_t length = from->layout->shape[depth];
  if (!lua_istable(L, -1))
    gpu_lua_bad_argument(L, from->argument, "table expected%s, got %s", place(from, depth),
                         gpu_lua_type_name(L, -1));
  bool raw = !lua_getmetatable(L, -1);
  if (!raw) lua_pop(L, 1);
  lua_Integer found = luaL_len(L, -1);
  if (found != (lua_Integer)length) {
    if (raw && found < (lua_Integer)length) {
      lua_pushnil(L);
      visit_keys(from, depth, 1, found);
    }
    gpu_lua_bad_argument(L, from->argument, "%zu elements expected%s, got %lld", length,
                         place(from, depth), (long long)found);
  }
  if (depth + 1 == from->layout->rank) {
    read_numbers(from, length, raw);
  } else {
    for (size_t i = 1; i <= length; i++, lua_pop(L, 1)) {
      from->path[depth] = i;
      lua_geti(L, -1, (lua_Integer)i);
      read_rows(from, depth + 1);
    }
  }
  if (raw && depth + 1 == from->layout->rank) {
    check_for_holes(from, depth, found);
  } else if (raw) { /* the rows' metamethods may have changed this table, so trust no key */
    lua_pushnil(L);
    visit_keys(from, depth, 1, found);
  }
}

void gpu_lua_read_table(lua_State *L, gpu_state *state, int index, const gpu_layout *layout,
                        int buffer, bool all_or_nothing) {
  luaL_checkstack(L, BATCH + GPU_MAX_RANK + LUA_MINSTACK, NULL);
  size_t bytes = gpu_lua_check_buffer(L, state, buffer)->bytes;
  if (!all_or_nothing && bytes > PIECE_SIZE) bytes = PIECE_SIZE;
  reader from = {.L = L, .state = state, .argument = index, .buffer = buffer, .layout = layout};
  from.piece = from.next = *gpu_lua_scratch(L, state, bytes + 1);
  from.end = from.piece + bytes;
  lua_pushvalue(L, index);
  read_rows(&from, 0);
  if (all_or_nothing)
    gpu_lua_upload(L, state, buffer, from.piece);
  else
    send_piece(&from);
  lua_pop(L, 2);
}

typedef struct {
  lua_State *L;
  const gpu_state *state;
  int buffer;
  const gpu_layout *layout;
  char *piece;
  const char *next, *end;
  size_t fetched, bytes;
} writer;

static void fetch_piece(writer *to) {
  size_t bytes = gpu_smaller(to->bytes - to->fetched, PIECE_SIZE);
  gpu_lua_read(to->L, to->state, to->buffer, to->fetched, bytes, to->piece);
  to->next = to->piece;
  to->end = to->piece + bytes;
  to->fetched += bytes;
}

static void push_numbers(writer *to, size_t length) {
  lua_State *L = to->L;
  gpu_type type = to->layout->type;
  size_t size = gpu_type_sizes[type];
  lua_createtable(L, (int)length, 0);
  for (size_t done = 0; done < length;) {
    if (to->next == to->end) fetch_piece(to);
    size_t last = done + gpu_smaller(length - done, (size_t)(to->end - to->next) / size);
    const char *next = to->next;
    for (; done < last; next += size) {
      if (type == GPU_F32)
        lua_pushnumber(L, *(const float *)next);
      else
        gpu_lua_push_element(L, type, next);
      lua_rawseti(L, -2, (lua_Integer)++done);
    }
    to->next = next;
  }
}

static void push_rows(writer *to, int depth) {
  size_t length = to->layout->shape[depth];
  if (depth + 1 == to->layout->rank) {
    push_numbers(to, length);
    return;
  }
  lua_createtable(to->L, (int)length, 0);
  for (size_t i = 0; i < length; i++) {
    push_rows(to, depth + 1);
    lua_rawseti(to->L, -2, (lua_Integer)i + 1);
  }
}

static size_t bytes_as_tables(const gpu_layout *layout) {
  uint64_t bytes = 0, tables = 1;
  for (int d = 0; d < layout->rank; tables *= layout->shape[d++])
    bytes += tables * (TABLE_BYTES + layout->shape[d] * SLOT_BYTES);
  if (gpu_type_is_complex(layout->type)) bytes += tables * COMPLEX_BYTES;
  return bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

void gpu_lua_push_table(lua_State *L, gpu_state *state, int index) {
  luaL_checkstack(L, GPU_MAX_RANK + LUA_MINSTACK, NULL);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, index);
  writer to = {
      .L = L, .state = state, .buffer = index, .layout = &buffer->layout, .bytes = buffer->bytes};
  if (buffer->strided) {
    to.next = gpu_lua_download(L, state, index);
    to.end = to.next + buffer->bytes;
  } else {
    to.piece = *gpu_lua_scratch(L, state, gpu_smaller(buffer->bytes, PIECE_SIZE));
  }
  gpu_lua_make_room(L, state, bytes_as_tables(to.layout));
  push_rows(&to, 0);
}
