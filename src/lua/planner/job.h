/* Compiling a program on the session's worker, in a planner of the job's own. */
#ifndef GPU_LUA_JOB_H
#define GPU_LUA_JOB_H

#include "lua/state.h"

void gpu_lua_define_jobs(lua_State *L, gpu_state *state);

/* Replaces the request and the target on top with a job that has been started. */
void gpu_lua_push_job(lua_State *L, gpu_state *state, const gpu_context *context);

bool gpu_lua_job_is_done(lua_State *L, int index);
void gpu_lua_wait_for_job(lua_State *L, gpu_state *state, int index);

/* Pushes the plan that a job which is done has made, or raises its error. */
void gpu_lua_push_job_result(lua_State *L, int index);

#endif
