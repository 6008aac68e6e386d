/* Where a gradient meets the operations. While gpu.grad runs its function, each operation hands its
 * call to a tape, which is a table of lua/gpu/array/grad/. docs/arrays.md explains the terms. */
#ifndef GPU_LUA_BUFFER_TAPE_H
#define GPU_LUA_BUFFER_TAPE_H

#include "lua/buffer/buffer.h"

/* A finalizer takes no part in the gradient that it interrupts. */
static inline bool gpu_lua_has_tape(const gpu_state *state) {
  return state->taping.hears &&
         state->taping.of_finalizer == gpu_session_in_finalizer(&state->session);
}

/* Hands the running function and its arguments to the tape, and gives the count of the results.
 * The tape calls that function again, and then only the tapes around it hear the call. */
int gpu_lua_tell_tape(lua_State *L, gpu_state *state, const char *name);

void gpu_lua_guard_block(lua_State *L, const gpu_state *state, const gpu_block *block,
                         const char *user);

/* Raises if the block, which may be NULL, has a derivative that `user` would lose. */
static inline void gpu_lua_check_constant(lua_State *L, const gpu_state *state,
                                          const gpu_block *block, const char *user) {
  if (state->taping.guards) gpu_lua_guard_block(L, state, block, user);
}

/* The primitives that a tape needs. lua/meta/primitives.lua describes them. */
extern const luaL_Reg gpu_tape_primitives[];

#endif
