/* The stream type. Results never depend on which stream takes a piece of work. */
#include "lua/stream.h"

#include "lua/event.h"
#include "lua/held.h"

typedef struct {
  gpu_stream *stream;
  bool owns;
} stream_object;

int gpu_make_stream(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  (void)first;
  stream_object *object = gpu_lua_new(L, state, GPU_SLOT_STREAM, sizeof *object, 0);
  gpu_error error;
  object->stream = gpu_stream_take(gpu_lua_context(L, state, context), &error);
  if (!object->stream) gpu_lua_raise(L, &error);
  object->owns = true;
  return 1;
}

static void forget_run(gpu_state *state, const gpu_run *ended) {
  gpu_run **link = &state->runs;
  while (*link && *link != ended) link = &(*link)->next;
  if (*link) *link = ended->next;
}

/* A coroutine that is dropped inside a run leaves it to the collector. */
static int end_run(lua_State *L) {
  gpu_state *state = gpu_lua_any_state(L);
  forget_run(state, gpu_lua_check(L, state, 1, GPU_SLOT_RUN));
  return 0;
}

static int settle_run(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_stream *stream = ((stream_object *)lua_touserdata(L, 1))->stream;
  gpu_lua_settle_all(L, state);
  gpu_lua_ready(L, stream->context);
  /* A stream that needs this work can then follow it alone, and not what is queued after it. */
  gpu_error error;
  if (!gpu_stream_is_idle(stream) && !gpu_stream_fence(stream, stream->queued, &error))
    gpu_lua_raise(L, &error);
  gpu_lua_push_event(L, state, stream);
  return 1;
}

static int finish_run(lua_State *L, int status, lua_KContext unused) {
  (void)unused;
  bool failed = status != LUA_OK && status != LUA_YIELD;
  if (GPU_LUA_CLOSES) return settle_run(L);
  /* Without lua_toclose only this ends the run, so an error on the way is held until it has. */
  gpu_state *state = gpu_lua_any_state(L);
  if (!failed) {
    lua_pushlightuserdata(L, state);
    lua_pushcclosure(L, settle_run, 1);
    lua_pushvalue(L, 1);
    failed = lua_pcall(L, 1, 1, 0) != LUA_OK;
  }
  forget_run(state, lua_touserdata(L, 2));
  return failed ? lua_error(L) : 1;
}

static int run(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_stream *stream = ((stream_object *)gpu_lua_check(L, state, 1, GPU_SLOT_STREAM))->stream;
  gpu_lua_check_callable(L, 2);
  gpu_error error;
  if (!gpu_context_may_wait(stream->context, &error)) gpu_lua_raise(L, &error);
  gpu_lua_settle_all(L, state);
  int arguments = lua_gettop(L) - 2;
  gpu_run *made = gpu_lua_new(L, state, GPU_SLOT_RUN, sizeof *made, 1);
  lua_pushthread(L); /* kept, so that no other coroutine gets its address */
  lua_setiuservalue(L, -2, 1);
  lua_insert(L, 2);
  lua_toclose(L, 2);
  *made = (gpu_run){L, stream, state->runs, gpu_session_in_finalizer(&state->session)};
  state->runs = made;
#if GPU_LUA_CLOSES
  lua_callk(L, arguments, 0, 0, finish_run);
  return finish_run(L, LUA_OK, 0);
#else
  return finish_run(L, lua_pcallk(L, arguments, 0, 0, 0, finish_run), 0);
#endif
}

static int collect(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  stream_object *object = gpu_lua_check(L, state, 1, GPU_SLOT_STREAM);
  if (object->owns && !state->closed) object->stream->owners--;
  object->owns = false;
  return 0;
}

static int print(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const gpu_stream *stream = ((stream_object *)gpu_lua_check(L, state, 1, GPU_SLOT_STREAM))->stream;
  if (state->closed)
    lua_pushliteral(L, "stream");
  else
    lua_pushfstring(L, "stream %d on %s", stream->number, stream->context->device->id);
  return 1;
}

void gpu_lua_define_streams(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__gc", collect}, {"__tostring", print}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"run", run}, {NULL, NULL}};
  static const luaL_Reg ending[] = {{"__gc", end_run}, {"__close", end_run}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_STREAM, "stream", metamethods, methods);
  gpu_lua_define(L, state, GPU_SLOT_RUN, "run", ending, NULL);
}
