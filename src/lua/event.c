#include "lua/event.h"

#include "lua/held.h"
#include "lua/planner/job.h"

enum { JOB = 1 };

/* NULL for a compilation's event, and once it has been collected. */
static gpu_event **check_event(lua_State *L, const gpu_state *state, int index) {
  return gpu_lua_check(L, state, index, GPU_SLOT_EVENT);
}

void gpu_lua_push_event(lua_State *L, const gpu_state *state, gpu_stream *stream) {
  gpu_event **event = gpu_lua_new(L, state, GPU_SLOT_EVENT, sizeof(gpu_event *), JOB);
  gpu_error error;
  gpu_lua_ready(L, stream->context);
  *event = gpu_event_create(stream, &error);
  if (!*event) gpu_lua_raise(L, &error);
}

void gpu_lua_push_job_event(lua_State *L, const gpu_state *state) {
  gpu_lua_new(L, state, GPU_SLOT_EVENT, sizeof(gpu_event *), JOB);
  lua_insert(L, -2);
  lua_setiuservalue(L, -2, JOB);
}

int gpu_make_event(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  (void)first;
  gpu_lua_settle_all(L, state);
  gpu_lua_push_event(L, state, gpu_lua_context(L, state, context)->stream);
  return 1;
}

static int is_done(lua_State *L) {
  const gpu_event *event = *check_event(L, gpu_lua_state(L), 1);
  bool done = true;
  gpu_error error;
  if (event) {
    gpu_lua_ready(L, event->stream->context);
    if (!gpu_event_poll(event, &done, &error)) gpu_lua_raise(L, &error);
  } else if (lua_getiuservalue(L, 1, JOB) != LUA_TNIL) {
    done = gpu_lua_job_is_done(L, -1);
    if (done) gpu_lua_push_job_result(L, -1);
  }
  lua_pushboolean(L, done);
  return 1;
}

static int wait_for(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const gpu_event *event = *check_event(L, state, 1);
  gpu_error error;
  if (event) {
    gpu_lua_ready(L, event->stream->context);
    if (!gpu_event_wait(event, &error)) gpu_lua_raise(L, &error);
  } else if (lua_getiuservalue(L, 1, JOB) != LUA_TNIL) {
    gpu_lua_wait_for_job(L, state, -1);
    gpu_lua_push_job_result(L, -1);
  }
  return 0;
}

static int since(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  const gpu_event *event = *check_event(L, state, 1), *earlier = *check_event(L, state, 2);
  if (!event || !earlier)
    gpu_lua_bad_argument(L, event ? 2 : 1, "the event of a compilation has no time on a device");
  gpu_context *context = event->stream->context;
  if (earlier->stream->context != context)
    gpu_lua_bad_argument(L, 2, "one event is on %s, and the other on %s", context->device->id,
                         earlier->stream->context->device->id);
  gpu_lua_ready(L, context);
  double seconds = 0;
  gpu_error error;
  if (!gpu_event_since(event, earlier, &seconds, &error)) gpu_lua_raise(L, &error);
  lua_pushnumber(L, seconds);
  return 1;
}

static int collect(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  gpu_event **event = check_event(L, state, 1);
  if (*event && !state->closed) gpu_event_drop(*event);
  *event = NULL;
  return 0;
}

static int print(lua_State *L) {
  const gpu_state *state = gpu_lua_any_state(L);
  const gpu_event *event = *check_event(L, state, 1);
  if (event && !state->closed)
    lua_pushfstring(L, "event on %s", event->stream->context->device->id);
  else
    lua_pushstring(L, state->closed ? "event" : "event of a compilation");
  return 1;
}

void gpu_lua_define_events(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__gc", collect}, {"__tostring", print}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"done", is_done}, {"wait", wait_for}, {"since", since}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_EVENT, "event", metamethods, methods);
}
