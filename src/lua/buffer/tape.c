#include "lua/buffer/tape.h"

#include "lua/buffer/shape.h"
#include "lua/planner/family.h"

/* Calls the function at 3 with all above it, while the tape at 1 hears and that at 2 guards. Either
 * may be false. The results replace the function and its arguments. */
static bool call_with_tapes(lua_State *L, gpu_state *state) {
  const gpu_slot slots[] = {GPU_SLOT_TAPE, GPU_SLOT_GUARD};
  gpu_taping before = state->taping;
  state->taping =
      (gpu_taping){lua_istable(L, 1), lua_istable(L, 2), gpu_session_in_finalizer(&state->session)};
  for (int n = 0; n < 2; n++) {
    gpu_lua_push_slot(L, state, slots[n]);
    lua_pushvalue(L, n + 1);
    gpu_lua_set_slot(L, state, slots[n]);
    lua_replace(L, n + 1);
  }
  int status = lua_pcall(L, lua_gettop(L) - 3, LUA_MULTRET, 0);
  for (int n = 0; n < 2; n++) { /* the results may have filled the stack, so this needs no room */
    lua_rotate(L, 1, -1);
    gpu_lua_set_slot(L, state, slots[n]);
  }
  state->taping = before;
  return status == LUA_OK;
}

GPU_RARE int gpu_lua_tell_tape(lua_State *L, gpu_state *state, const char *name) {
  int tape = lua_gettop(L) + 1;
  lua_Debug call;
  gpu_lua_push_slot(L, state, GPU_SLOT_TAPE);
  lua_getfield(L, tape, "outer");
  gpu_lua_push_slot(L, state, GPU_SLOT_GUARD);
  lua_getfield(L, tape, "hear");
  lua_rotate(L, tape, -1);
  lua_pushstring(L, name);
  lua_getstack(L, 0, &call);
  lua_getinfo(L, "f", &call);
  lua_rotate(L, 1, lua_gettop(L) - tape + 1);
  if (!call_with_tapes(L, state)) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    gpu_family_raise(L);
  }
  return lua_gettop(L);
}

/* It allocates nothing until it raises, so its callers may hold on to blocks. */
GPU_RARE void gpu_lua_guard_block(lua_State *L, const gpu_state *state, const gpu_block *block,
                                  const char *user) {
  if (!block || state->taping.of_finalizer != gpu_session_in_finalizer(&state->session)) return;
  int tape = lua_gettop(L) + 1;
  for (gpu_lua_push_slot(L, state, GPU_SLOT_GUARD); lua_istable(L, tape); lua_settop(L, tape)) {
    lua_getfield(L, tape, "records");
    if (lua_rawgetp(L, -1, block) == LUA_TTABLE && lua_getfield(L, -1, "generation") &&
        (uint64_t)lua_tointeger(L, -1) == block->generation)
      gpu_lua_fail(L, GPU_NOT_ALLOWED,
                   "%s would lose the derivative of a buffer; use its detach() to drop that", user);
    lua_getfield(L, tape, "outer");
    lua_replace(L, tape);
  }
  lua_pop(L, 1);
}

static int current_tape(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  lua_pushboolean(L, false);
  if (gpu_lua_has_tape(state)) gpu_lua_push_slot(L, state, GPU_SLOT_TAPE);
  return 1;
}

static int under(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  if (lua_isnil(L, 2)) {
    gpu_lua_push_slot(L, state, GPU_SLOT_GUARD);
    lua_replace(L, 2);
  }
  return call_with_tapes(L, state) ? lua_gettop(L) : lua_error(L);
}

static int storage(lua_State *L) {
  const gpu_buffer *buffer = gpu_lua_test(L, gpu_lua_state(L), 1, GPU_SLOT_BUFFER);
  if (!buffer || !gpu_buffer_is_live(buffer)) return 0;
  lua_pushlightuserdata(L, buffer->block);
  lua_pushinteger(L, (lua_Integer)buffer->block->generation);
  lua_pushinteger(L, (lua_Integer)buffer->block->revision);
  lua_pushboolean(L, buffer->is_view);
  lua_pushinteger(L, (lua_Integer)buffer->block->size);
  lua_pushboolean(L, buffer->repeats);
  return 6;
}

static int find_record(lua_State *L) {
  const gpu_buffer *buffer = gpu_lua_test(L, gpu_lua_state(L), 2, GPU_SLOT_BUFFER);
  if (!buffer || !gpu_buffer_is_live(buffer) || lua_rawgetp(L, 1, buffer->block) != LUA_TTABLE ||
      !lua_getfield(L, -1, "generation") || (uint64_t)lua_tointeger(L, -1) != buffer->generation)
    return 0;
  lua_pop(L, 1);
  lua_pushstring(L, gpu_type_names[buffer->layout.type]);
  return 2;
}

static int has_shape(lua_State *L) {
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_lua_state(L), 1);
  gpu_layout layout;
  gpu_lua_read_lengths(L, 2, &layout);
  bool same = gpu_layout_same_shape(&layout, &buffer->layout);
  lua_pushboolean(L, same);
  lua_pushboolean(L, same && !buffer->strided && buffer->offset == 0);
  return 2;
}

static int lengths(lua_State *L) {
  gpu_lua_push_lengths(L, &gpu_lua_check_buffer(L, gpu_lua_state(L), 1)->layout);
  return 1;
}

static int alias(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, 1);
  gpu_lua_push_view(L, state, 1, &buffer->layout, 0, buffer->strided ? buffer->strides : NULL);
  return 1;
}

static int like(lua_State *L) {
  lua_newtable(L);
  if (lua_getmetatable(L, 1)) lua_setmetatable(L, -2);
  for (lua_pushnil(L); lua_next(L, 2); lua_rawset(L, 3)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  return 1;
}

const luaL_Reg gpu_tape_primitives[] = {{"tape", current_tape},
                                        {"under", under},
                                        {"storage", storage},
                                        {"like", like},
                                        {"find_record", find_record},
                                        {"has_shape", has_shape},
                                        {"lengths", lengths},
                                        {"alias", alias},
                                        {NULL, NULL}};
