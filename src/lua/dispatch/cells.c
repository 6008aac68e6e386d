#include "lua/dispatch/cells.h"

#include "core/block/block.h"
#include "lua/buffer/element.h"
#include "lua/buffer/holding.h"
#include "lua/buffer/shape.h"
#include "lua/dispatch/launch.h"

/* One argument of a fused kernel. */
typedef struct {
  enum { WORD, CELL, NUMBER, GIVEN } kind;
  int place;     /* of the cell, or among the numbers */
  gpu_type type; /* GPU_TYPE_COUNT for a number that is a word already */
  uint64_t word; /* or the cell's offset, in elements */
} binding;

static int hold(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  lua_pushboolean(L, gpu_lua_is_holding(state) && gpu_lua_hold(L, state, lua_gettop(L)));
  return 1;
}

static int cell_of(lua_State *L) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_lua_state(L), 1);
  lua_pushinteger(L, buffer->block->cell);
  lua_pushboolean(L, gpu_buffer_covers_unborn(buffer));
  return 2;
}

static gpu_block *block_at(lua_State *L, int blocks, lua_Integer cell) {
  lua_rawgeti(L, blocks, cell);
  gpu_block *block = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return block;
}

static int liveness(lua_State *L) {
  bool exact = lua_toboolean(L, 2);
  int count = gpu_lua_state(L)->held.cells;
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (int cell = 1; cell <= count; cell++) {
    const gpu_block *block = block_at(L, 1, cell);
    bool dead = block && (exact ? block->holders == 1 : (block->marks & GPU_FREED) != 0);
    luaL_addchar(&text, !block ? '-' : dead ? '0' : '1');
  }
  luaL_pushresult(&text);
  return 1;
}

static int view_cell(lua_State *L) {
  gpu_block *block = lua_touserdata(L, 1);
  gpu_buffer made = {.layout.type = gpu_lua_check_type(L, 2), .is_view = true};
  gpu_lua_read_lengths(L, 4, &made.layout);
  gpu_layout_bytes(&made.layout, &made.bytes);
  made.offset = (size_t)lua_tointeger(L, 3) * gpu_type_sizes[made.layout.type];
  if (lua_istable(L, 5)) {
    ptrdiff_t strides[GPU_MAX_RANK];
    gpu_lua_read_strides(L, 5, made.layout.rank, strides);
    gpu_buffer_set_strides(&made, strides);
  }
  gpu_buffer *view = gpu_lua_new(L, gpu_lua_state(L), GPU_SLOT_BUFFER, sizeof *view, 0);
  made.block = block;
  made.generation = block->generation;
  block->holders++;
  *view = made;
  return 1;
}

/* With `failed`, a block that is still without its values is freed. */
static void release_cell(lua_State *L, int blocks, lua_Integer cell, bool failed) {
  gpu_block *block = block_at(L, blocks, cell);
  if (!block) return;
  lua_pushboolean(L, false);
  lua_rawseti(L, blocks, cell);
  bool lost = failed && block->marks & GPU_AWAITED && block->marks & GPU_UNBORN;
  block->marks &= ~(unsigned)(GPU_HELD | GPU_AWAITED | GPU_FREED);
  block->original = NULL;
  if (lost)
    gpu_block_free(block);
  else
    gpu_block_drop(block);
}

static int release(lua_State *L) {
  for (int n = 1; lua_rawgeti(L, 2, n) != LUA_TNIL; n++, lua_pop(L, 1))
    release_cell(L, 1, lua_tointeger(L, -1), false);
  return 0;
}

static int release_all(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  for (int cell = 1; cell <= state->held.cells; cell++) release_cell(L, 1, cell, true);
  state->held.cells = state->held.numbers = 0;
  return 0;
}

static lua_Integer field(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  lua_Integer value = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

/* From the value on top. */
static binding read_binding(lua_State *L) {
  if (lua_isboolean(L, -1)) return (binding){.kind = GIVEN};
  if (!lua_istable(L, -1)) return (binding){.word = gpu_lua_to_word(L, -1)};
  lua_getfield(L, -1, "element");
  gpu_type type = gpu_lua_check_type(L, -1);
  lua_pop(L, 1);
  if (field(L, "cell"))
    return (binding){CELL, (int)field(L, "cell"), type, (uint64_t)field(L, "offset")};
  return (binding){NUMBER, (int)field(L, "number"), field(L, "is_word") ? GPU_TYPE_COUNT : type, 0};
}

static int bind(lua_State *L) {
  int count = (int)lua_rawlen(L, 1);
  binding *list = lua_newuserdatauv(L, (size_t)count * sizeof *list, 0);
  for (int n = 0; n < count; n++, lua_pop(L, 1)) {
    lua_rawgeti(L, 1, n + 1);
    list[n] = read_binding(L);
  }
  return 1;
}

/* The number was checked against its type when it was held. */
static uint64_t word_of(lua_State *L, int numbers, const binding *number) {
  gpu_element element = {{0}};
  lua_rawgeti(L, numbers, number->place);
  if (number->type == GPU_TYPE_COUNT)
    element.words[0] = gpu_lua_to_word(L, -1);
  else
    gpu_lua_to_element(L, -1, number->type, &element);
  lua_pop(L, 1);
  return element.words[0];
}

static int launch_bound(lua_State *L) {
  enum { KERNEL = 1, GROUPS, BINDINGS, BLOCKS, NUMBERS, BUFFER };
  const binding *next = lua_touserdata(L, BINDINGS);
  const binding *end = next + lua_rawlen(L, BINDINGS) / sizeof *next;
  gpu_buffer views[GPU_MAX_ARGUMENTS / 2], *view = views;
  gpu_arguments list;
  for (list.count = 0; next < end; next++) {
    if (next->kind == CELL) {
      view->block = block_at(L, BLOCKS, next->place);
      view->generation = view->block->generation;
      view->layout.type = next->type;
      view->offset = (size_t)next->word * gpu_type_sizes[next->type];
      gpu_arguments_add_buffer(&list, view++);
    } else if (next->kind == GIVEN) {
      gpu_arguments_add_buffer(&list, lua_touserdata(L, BUFFER));
    } else {
      gpu_arguments_add_word(&list, next->kind == WORD ? next->word : word_of(L, NUMBERS, next));
    }
  }
  gpu_dispatch_launch(L, lua_touserdata(L, KERNEL), (size_t)lua_tointeger(L, GROUPS), &list);
  return 0;
}

const luaL_Reg gpu_cell_primitives[] = {
    {"hold", hold},           {"cell_of", cell_of},           {"liveness", liveness},
    {"view_cell", view_cell}, {"release", release},           {"release_all", release_all},
    {"bind", bind},           {"launch_bound", launch_bound}, {NULL, NULL}};
