/* gpu.record, and the recording type. */
#ifndef GPU_LUA_RECORDING_H
#define GPU_LUA_RECORDING_H

#include "lua/device.h"

void gpu_lua_define_recordings(lua_State *L, gpu_state *state);
int gpu_make_recording(lua_State *, gpu_state *, gpu_context *, int);

#endif
