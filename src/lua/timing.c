/* gpu.time and gpu.profile. */
#include "lua/timing.h"

#include "lua/held.h"
#include "lua/planner/planner.h"

enum { REQUEST = 1, FUNCTION };

typedef struct {
  gpu_state *state;
  const gpu_context *only; /* NULL for every device */
  bool traces;
} request;

static void settle(lua_State *L, gpu_session *session) {
  gpu_error error;
  if (!gpu_timer_settle(session, &error)) gpu_lua_raise(L, &error);
}

/* Gives the seconds of the busiest device, or the spans. */
static int run_timed(lua_State *L) {
  const request *asked = lua_touserdata(L, REQUEST);
  gpu_session *session = &asked->state->session;
  size_t known = session->timer.spans.size;
  int arguments = lua_gettop(L) - FUNCTION;
  lua_newtable(L);
  for (const gpu_context *context = session->contexts; context; context = context->next) {
    lua_pushnumber(L, context->timing.busy);
    lua_rawsetp(L, -2, context);
  }
  lua_replace(L, REQUEST);
  lua_call(L, arguments, 0);
  gpu_lua_settle_all(L, asked->state);
  gpu_error error;
  if (!gpu_timer_settle(session, &error)) {
    luaL_where(L, 2); /* past this function and its caller, both in C */
    lua_pushfstring(L, "gpu: %s: %s", gpu_error_name(error.kind), error.text);
    lua_concat(L, 2);
    return lua_error(L);
  }
  const gpu_text *spans = &session->timer.spans;
  if (asked->traces) {
    lua_pushlstring(L, spans->data ? spans->data + known : "", spans->size - known);
    return 1;
  }
  double most = 0;
  for (const gpu_context *context = session->contexts; context;
       context = context->next, lua_pop(L, 1)) {
    lua_rawgetp(L, REQUEST, context);
    double seconds = context->timing.busy - lua_tonumber(L, -1);
    if (seconds > most && (!asked->only || context == asked->only)) most = seconds;
  }
  lua_pushnumber(L, most);
  return 1;
}

/* Replaces the function at `first`, and its arguments, with what run_timed gives. */
static void watch(lua_State *L, request asked, int first) {
  gpu_session *session = &asked.state->session;
  gpu_lua_check_callable(L, first);
  if (gpu_session_recording(session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a recording cannot wait; time its replay");
  gpu_lua_settle_all(L, asked.state);
  settle(L, session);
  lua_pushcfunction(L, run_timed);
  lua_pushlightuserdata(L, &asked);
  lua_rotate(L, first, 2);
  gpu_timer_start(session, asked.traces);
  int status = lua_pcall(L, lua_gettop(L) - first, 1, 0);
  gpu_timer_stop(session, asked.traces);
  if (status != LUA_OK) lua_error(L);
}

int gpu_make_time(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  watch(L, (request){state, context, false}, first);
  return 1;
}

/* Calls a function of gpu.profile with the spans and the device, which are the running function's
 * upvalues. */
static const char *describe(lua_State *L, const char *name) {
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_pushvalue(L, lua_upvalueindex(3));
  gpu_planner_call(L, gpu_lua_state(L), "gpu.profile", name, 2);
  return lua_tostring(L, -1);
}

static int print(lua_State *L) {
  describe(L, "show");
  return 1;
}

static int save(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  gpu_lua_check_text(L, 2);
  return gpu_lua_save_text(L, gpu_lua_state(L), describe(L, "trace"));
}

/* Sets a function in the table on top, with the state and two values from `spans` on as upvalues.
 */
static void bind(lua_State *L, int spans, const char *name, lua_CFunction function) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, spans);
  lua_pushvalue(L, spans + 1);
  lua_pushcclosure(L, function, 3);
  lua_setfield(L, -2, name);
}

int gpu_make_profile(lua_State *L, gpu_state *state, gpu_context *context, int first) {
  watch(L, (request){state, context, true}, first);
  lua_pushstring(L, context ? context->device->id : NULL);
  lua_pushvalue(L, first);
  lua_pushvalue(L, first + 1);
  gpu_planner_call(L, state, "gpu.profile", "rows", 2);
  lua_createtable(L, 0, 2);
  bind(L, first, "__tostring", print);
  lua_createtable(L, 0, 1);
  bind(L, first, "save", save);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  return 1;
}

int gpu_lua_clock(lua_State *L) {
  lua_pushnumber(L, gpu_os_now());
  return 1;
}
