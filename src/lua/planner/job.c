#include "lua/planner/job.h"

#include "core/device/registry.h"
#include "lua/planner/planner.h"

#include <string.h>

#define MOST_WAITING 64 /* jobs, whose planners are memory that no limit of the host's counts */

typedef struct {
  gpu_job job;
  gpu_session session; /* the worker's own, with the script's settings as they were */
  lua_State *planner;  /* holds the outcome until the job's user value does */
  bool succeeded, collected, busy;
} compilation;

static void compile(gpu_job *job) {
  compilation *self = (compilation *)job;
  self->succeeded = gpu_planner_run(self->planner, NULL, "gpu.program", "build", 2);
  gpu_planner_collect(self->planner, 0);
}

static void close_planner(compilation *self) {
  gpu_planner_close(self->planner);
  self->planner = NULL;
}

/* Only closing the state collects a job that is not done. */
static int collect(lua_State *L) {
  gpu_state *state = gpu_lua_any_state(L);
  compilation *self = gpu_lua_check(L, state, 1, GPU_SLOT_JOB);
  bool running = self->job.run && !gpu_os_flag_get(&self->job.done);
  self->collected = true;
  if (running && gpu_os_forked()) return 0;
  if (running) gpu_worker_close(&state->session.worker);
  gpu_os_flag_set(&self->job.done, true);
  close_planner(self);
  gpu_session_close(&self->session);
  return 0;
}

bool gpu_lua_job_is_done(lua_State *L, int index) {
  gpu_error error;
  if (!gpu_registry_check_fork(&error)) gpu_lua_raise(L, &error);
  return gpu_os_flag_get(&((compilation *)lua_touserdata(L, index))->job.done);
}

/* Moves the outcome of a job that is done into the script's state. */
static void take_outcome(lua_State *L, int index) {
  compilation *self = lua_touserdata(L, index);
  lua_State *planner = self->planner;
  if (!planner || self->busy) return;
  self->busy = true; /* fetching can run a finalizer */
  int status = gpu_planner_fetch(L, planner);
  self->busy = false;
  if (status != LUA_OK) lua_error(L);
  lua_setiuservalue(L, index, 1);
  close_planner(self);
}

/* The state keeps the jobs in their order, from 1 on. Drops those that are done, and waits if too
 * many are not. */
static void make_room(lua_State *L, gpu_state *state) {
  gpu_lua_push_slot(L, state, GPU_SLOT_JOBS);
  int jobs = lua_gettop(L), first = jobs + 1;
  for (; lua_rawgeti(L, jobs, 1) != LUA_TNIL; lua_pop(L, 1)) {
    lua_Integer count = (lua_Integer)lua_rawlen(L, jobs);
    if (count < MOST_WAITING && !gpu_lua_job_is_done(L, first)) break;
    gpu_lua_wait_for_job(L, state, first);
    for (lua_Integer i = 1; i <= count; i++) {
      lua_rawgeti(L, jobs, i + 1);
      lua_rawseti(L, jobs, i);
    }
    take_outcome(L, first);
  }
  lua_pop(L, 2);
}

void gpu_lua_push_job(lua_State *L, gpu_state *state, const gpu_context *context) {
  make_room(L, state);
  compilation *self = gpu_lua_new(L, state, GPU_SLOT_JOB, sizeof *self, 1);
  lua_insert(L, -3);
  memcpy(self->session.cache, state->session.cache, sizeof self->session.cache);
  self->session.backends = state->session.backends;
  self->session.probe_seconds = state->session.probe_seconds;
  gpu_error error;
  gpu_context *own = gpu_session_context(&self->session, context->device, &error);
  if (!own) gpu_lua_raise(L, &error);
  lua_pushlightuserdata(L, own);
  lua_setfield(L, -2, "context");
  self->planner =
      gpu_planner_open(NULL, NULL); /* the host's allocator may not suit another thread */
  gpu_planner_send(L, self->planner, 2);
  gpu_lua_push_slot(L, state, GPU_SLOT_JOBS);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  lua_pop(L, 1);
  self->job.run = compile;
  gpu_worker_add(&state->session.worker, &self->job);
}

void gpu_lua_wait_for_job(lua_State *L, gpu_state *state, int index) {
  gpu_error error;
  if (!gpu_lua_job_is_done(L, index) &&
      !gpu_job_wait(&state->session, lua_touserdata(L, index), &error))
    gpu_lua_raise(L, &error);
}

void gpu_lua_push_job_result(lua_State *L, int index) {
  index = lua_absindex(L, index);
  compilation *self = lua_touserdata(L, index);
  if (self->collected || self->busy)
    luaL_error(L, "attempt to use a program that has been collected");
  take_outcome(L, index);
  lua_getiuservalue(L, index, 1);
  if (!self->succeeded) gpu_planner_raise(L);
}

void gpu_lua_define_jobs(lua_State *L, gpu_state *state) {
  static const luaL_Reg metamethods[] = {{"__gc", collect}, {NULL, NULL}};
  gpu_lua_define(L, state, GPU_SLOT_JOB, "job", metamethods, NULL);
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_JOBS);
}
