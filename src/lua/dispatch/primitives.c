#include "lua/dispatch/primitives.h"

#include "lua/buffer/contents.h"
#include "lua/buffer/create.h"
#include "lua/buffer/element.h"
#include "lua/buffer/shape.h"
#include "lua/buffer/table.h"
#include "lua/buffer/tape.h"
#include "lua/buffer/transfer.h"
#include "lua/dispatch/applied.h"
#include "lua/dispatch/cells.h"
#include "lua/dispatch/checks.h"
#include "lua/dispatch/elementwise.h"
#include "lua/dispatch/product.h"
#include "lua/dispatch/tasks.h"
#include "lua/dispatch/terminal.h"
#include "lua/planner/intrinsics.h"

static gpu_buffer *buffer_at(lua_State *L, int index) {
  return gpu_lua_check_buffer(L, gpu_lua_state(L), index);
}

static int context_of(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  lua_pushlightuserdata(L, lua_isuserdata(L, 1)
                               ? buffer_at(L, 1)->block->context
                               : gpu_lua_context(L, state, gpu_lua_test_device(L, state, 1)));
  return 1;
}

static int traits(lua_State *L) {
  const gpu_context *context = lua_touserdata(L, 1);
  lua_newtable(L);
  gpu_lua_set_text(L, "id", context->device->id);
  gpu_lua_set_integer(L, "group", gpu_group_size(context->device));
  gpu_lua_set_boolean(L, "f64", context->device->f64);
  gpu_lua_set_boolean(L, "atomics64", context->device->atomics64);
  gpu_lua_set_boolean(L, "short_loops", context->device->short_loops);
  gpu_lua_set_boolean(L, "groups_progress", context->device->groups_progress);
  gpu_lua_set_boolean(L, "has_library", context->backend->matmul != NULL);
  gpu_lua_set_boolean(L, "has_transforms", context->backend->transforms != NULL);
  gpu_lua_set_boolean(L, "has_solvers", context->backend->solvers != NULL);
  gpu_lua_set_integer(L, "shared_memory", context->device->shared_memory);
  gpu_lua_set_boolean(L, "reaches_pinned", context->backend->has.pinned_arguments);
  return 1;
}

static int layout(lua_State *L) {
  const gpu_buffer *buffer = buffer_at(L, 1);
  gpu_lua_push_lengths(L, &buffer->layout);
  gpu_lua_push_strides(L, buffer);
  lua_pushinteger(L, (lua_Integer)buffer->offset);
  return 3;
}

static int view(lua_State *L) {
  gpu_type own = buffer_at(L, 1)->layout.type;
  gpu_layout made = {.type = lua_isnoneornil(L, 5) ? own : gpu_lua_check_type(L, 5)};
  ptrdiff_t strides[GPU_MAX_RANK];
  gpu_lua_read_lengths(L, 2, &made);
  bool dense = !lua_istable(L, 3);
  if (!dense) gpu_lua_read_strides(L, 3, made.rank, strides);
  gpu_lua_push_view(L, gpu_lua_state(L), 1, &made,
                    (ptrdiff_t)((size_t)lua_tointeger(L, 4) * gpu_type_sizes[own]),
                    dense ? NULL : strides);
  return 1;
}

static int merge(lua_State *L) {
  gpu_buffer operand = {.strided = true};
  gpu_lua_read_lengths(L, 2, &operand.layout);
  gpu_walk walk;
  gpu_walk_begin(&walk, &operand.layout);
  for (int index = 3; lua_istable(L, index); index++) {
    gpu_lua_read_strides(L, index, walk.rank, operand.strides);
    gpu_walk_add(&walk, &operand);
  }
  gpu_walk_merge(&walk, lua_toboolean(L, 1));
  lua_createtable(L, (walk.count + 1) * walk.rank, 2);
  for (int n = 0; n <= walk.count; n++) {
    for (int d = 0; d < walk.rank; d++) {
      lua_pushinteger(L, n ? walk.strides[n - 1][d] : (lua_Integer)walk.lengths[d]);
      lua_rawseti(L, -2, n * walk.rank + d + 1);
    }
  }
  gpu_lua_set_integer(L, "rank", (uint64_t)walk.rank);
  gpu_lua_set_boolean(L, "narrow", gpu_walk_is_narrow(&walk));
  return 1;
}

static int broadcasts(lua_State *L) {
  gpu_layout both = buffer_at(L, 1)->layout;
  bool together = gpu_layout_broadcast(&both, &buffer_at(L, 2)->layout);
  lua_pushboolean(L, together);
  lua_pushboolean(L, together && gpu_layout_same_shape(&both, &buffer_at(L, 1)->layout));
  return 2;
}

static int make(lua_State *L) {
  gpu_layout made = {.type = gpu_lua_check_type(L, 2)};
  gpu_lua_read_lengths(L, 3, &made);
  gpu_lua_push_buffer(L, gpu_lua_state(L), lua_touserdata(L, 1), &made, lua_toboolean(L, 4));
  return 1;
}

static int discard(lua_State *L) {
  gpu_buffer_discard(buffer_at(L, 1));
  return 0;
}

static int from_table(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_layout made = {.type = gpu_lua_check_type(L, 3)};
  gpu_lua_measure_table(L, 2, &made);
  gpu_lua_push_buffer(L, state, lua_touserdata(L, 1), &made, false);
  gpu_lua_read_table(L, state, 2, &made, lua_gettop(L), true);
  return 1;
}

static int copy(lua_State *L) {
  gpu_lua_copy(L, gpu_lua_state(L), 1, 2);
  return 0;
}

static int overlap(lua_State *L) {
  lua_pushboolean(L, gpu_buffers_overlap(buffer_at(L, 1), buffer_at(L, 2)));
  return 1;
}

static int check_work(lua_State *L) {
  gpu_lua_check_work(L, gpu_lua_state(L), lua_tonumber(L, 1));
  return 0;
}

static int check_steps(lua_State *L) {
  const luagpu_Limits *limits = &gpu_lua_state(L)->limits;
  double most =
      (double)limits->loop_steps * (limits->work_items ? (double)limits->work_items : 0x1p32);
  if (limits->loop_steps && lua_tonumber(L, 1) > most)
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "the host allows %.0f steps in a launch, and this needs %.0f",
                 most, lua_tonumber(L, 1));
  return 0;
}

static int check_may_read(lua_State *L) {
  gpu_error error;
  if (!gpu_context_may_wait(lua_touserdata(L, 1), &error)) gpu_lua_raise(L, &error);
  return 0;
}

static int read_last(lua_State *L) {
  const gpu_buffer *buffer = buffer_at(L, 1);
  size_t size = gpu_type_sizes[buffer->layout.type];
  gpu_element element;
  gpu_lua_read(L, gpu_lua_state(L), 1, buffer->bytes - size, size, &element);
  gpu_lua_push_element(L, buffer->layout.type, &element);
  return 1;
}

static int open_kernels(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_context *context = lua_touserdata(L, 1);
  lua_getfield(L, 2, "name");
  lua_getfield(L, 2, "failure");
  lua_getfield(L, 2, "kernels");
  lua_newtable(L);
  lua_pushvalue(L, 2);
  gpu_dispatch_compile(L, state, context);
  for (int i = 1; lua_rawgeti(L, 5, i) != LUA_TNIL; i++) {
    const char *name = lua_tostring(L, -1);
    lua_pop(L, 1);
    gpu_kernel *kernel =
        gpu_dispatch_open(L, state, context, lua_tostring(L, 3), name, lua_tostring(L, 4));
    /* Kernels whose failures differ must differ in their tags. */
    if (lua_getfield(L, 2, "tag") == LUA_TNUMBER) kernel->tag = (uint64_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_pushlightuserdata(L, kernel);
    lua_setfield(L, 6, name);
  }
  lua_pop(L, 1);
  gpu_dispatch_keep(L, state);
  return 1;
}

/* `false` stands for no buffer, and a list for its words. */
static void list_arguments(lua_State *L, int first, gpu_arguments *list) {
  list->count = 0;
  for (int index = first, top = lua_gettop(L); index <= top; index++) {
    int type = lua_type(L, index);
    if (type == LUA_TNUMBER || type == LUA_TSTRING) {
      gpu_arguments_add_word(list, gpu_lua_to_word(L, index));
    } else if (type != LUA_TTABLE) {
      gpu_arguments_add_buffer(list, lua_touserdata(L, index));
    } else {
      for (int i = 1; lua_rawgeti(L, index, i) != LUA_TNIL; i++, lua_pop(L, 1))
        gpu_arguments_add_word(list, gpu_lua_to_word(L, -1));
      lua_pop(L, 1);
    }
  }
}

static int launch(lua_State *L) {
  gpu_arguments list;
  list_arguments(L, 3, &list);
  gpu_dispatch_launch(L, lua_touserdata(L, 1), (size_t)lua_tointeger(L, 2), &list);
  return 0;
}

static void push_given(lua_State *L, const void *key) {
  (void)key;
  lua_pushvalue(L, 4);
}

/* Takes a key, the function, a context and a description. With groups and arguments after those it
 * launches the plan, if that gives the type of the first argument. */
static int launch_function(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  size_t groups = (size_t)lua_tointeger(L, 5);
  gpu_arguments list;
  list_arguments(L, 6, &list);
  lua_pushvalue(L, 1);
  gpu_applied_find(L, state, lua_touserdata(L, 3), lua_tostring(L, -1), lua_rawlen(L, -1),
                   push_given);
  gpu_plan *plan;
  int attempt = 0;
  do plan = gpu_lua_plan_applied(L, state, GPU_CALL_FUNCTION, groups > 0);
  while (groups > 0 && plan->result == buffer_at(L, 6)->layout.type &&
         !gpu_applied_launch(L, state, plan, groups, &list, &attempt));
  lua_pushstring(L, gpu_type_names[plan->result]);
  return 1;
}

static int quotient(lua_State *L) {
  lua_pushinteger(
      L, (lua_Integer)((lua_Unsigned)lua_tointeger(L, 1) / (lua_Unsigned)lua_tointeger(L, 2)));
  return 1;
}

static int measure_interval(lua_State *L) {
  uint64_t width = (uint64_t)lua_tointeger(L, 2) - (uint64_t)lua_tointeger(L, 1), span = width + 1;
  bool is_narrow = width <= UINT32_MAX;
  gpu_lua_push_word(L, width);
  gpu_lua_push_word(L, is_narrow ? (UINT64_C(1) << 32) % span : span ? -span % span : 0);
  lua_pushboolean(L, is_narrow);
  return 3;
}

/* Core then supplies the seed and the draw, anew at each replay of a recording. */
static int make_random(lua_State *L) {
  gpu_kernel *kernel = lua_touserdata(L, 1);
  if (kernel) {
    kernel->seed = 4;
    kernel->draw = 5;
  }
  return 0;
}

static int skip_draw(lua_State *L) {
  gpu_lua_state(L)->session.draws++;
  return 0;
}

int gpu_primitives_open(lua_State *L) {
  static const luaL_Reg own[] = {{"context", context_of},
                                 {"traits", traits},
                                 {"layout", layout},
                                 {"view", view},
                                 {"merge", merge},
                                 {"broadcasts", broadcasts},
                                 {"new", make},

                                 {"discard", discard},
                                 {"from_table", from_table},
                                 {"copy", copy},
                                 {"check_work", check_work},
                                 {"check_steps", check_steps},
                                 {"overlap", overlap},
                                 {"check_may_read", check_may_read},
                                 {"read_last", read_last},
                                 {"kernels", open_kernels},
                                 {"launch", launch},
                                 {"launch_function", launch_function},
                                 {"make_random", make_random},
                                 {"skip_draw", skip_draw},
                                 {"quotient", quotient},
                                 {"measure_interval", measure_interval},
                                 {"offer_product", gpu_lua_offer_product},
                                 {NULL, NULL}};
  static const char *const groups[] = {"methods", "operators", "functions",
                                       "makers",  "fronted",   "linalg"};
  gpu_state *state = gpu_lua_any_state(L);
  lua_newtable(L);
  gpu_lua_set_functions(L, state, own);
  gpu_lua_set_functions(L, state, gpu_check_primitives);
  gpu_lua_set_functions(L, state, gpu_tape_primitives);
  gpu_lua_set_functions(L, state, gpu_cell_primitives);
  gpu_lua_set_functions(L, state, gpu_task_primitives);
  gpu_lua_set_functions(L, state, gpu_terminal_primitives);
  gpu_lua_set_functions(L, state, gpu_elementwise_primitives);
  lua_pushcfunction(L, gpu_lua_identity);
  lua_setfield(L, -2, "identity");
  for (size_t i = 0; i < GPU_COUNT(groups); i++) {
    lua_newtable(L);
    lua_setfield(L, -2, groups[i]);
  }
  return 1;
}
