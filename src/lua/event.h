/* The event type: a point in a stream, or the end of a compilation. */
#ifndef GPU_LUA_EVENT_H
#define GPU_LUA_EVENT_H

#include "lua/device.h"

void gpu_lua_define_events(lua_State *L, gpu_state *state);
int gpu_make_event(lua_State *, gpu_state *, gpu_context *, int);

/* Pushes an event at the end of a stream. */
void gpu_lua_push_event(lua_State *L, const gpu_state *state, gpu_stream *stream);

/* Replaces the job on top with an event for its end. Nil gives one that is done. */
void gpu_lua_push_job_event(lua_State *L, const gpu_state *state);

#endif
