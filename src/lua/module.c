#include "lua/module.h"

#include "lua/buffer/loading.h"
#include "lua/buffer/makers.h"
#include "lua/buffer/methods.h"
#include "lua/buffer/saving.h"
#include "lua/buffer/shape.h"
#include "lua/cluster/cluster.h"
#include "lua/complex.h"
#include "lua/dispatch/entries.h"
#include "lua/dispatch/fuse.h"
#include "lua/dispatch/mathematics.h"
#include "lua/doctor.h"
#include "lua/event.h"
#include "lua/gl.h"
#include "lua/help.h"
#include "lua/kernel/function.h"
#include "lua/kernel/make.h"
#include "lua/kernel/script.h"
#include "lua/planner/intrinsics.h"
#include "lua/planner/job.h"
#include "lua/recording.h"
#include "lua/settings.h"
#include "lua/stream.h"
#include "lua/texture/methods.h"
#include "lua/timing.h"

/* Each is both gpu.name(...) and device:name(...). */
static const struct {
  const char *name;
  gpu_maker make;
} makers[] = {
    {"buffer", gpu_make_buffer},       {"empty", gpu_make_empty},   {"pinned", gpu_make_pinned},
    {"frombytes", gpu_make_frombytes}, {"load", gpu_make_load},     {"kernel", gpu_make_kernel},
    {"program", gpu_make_program},     {"stream", gpu_make_stream}, {"event", gpu_make_event},
    {"record", gpu_make_recording},    {"time", gpu_make_time},     {"profile", gpu_make_profile},
    {"texture", gpu_make_texture},     {"decode", gpu_make_decode}};

static void define_types(lua_State *L, gpu_state *state) {
  lua_newtable(L);
  gpu_lua_set_slot(L, state, GPU_SLOT_PRINTERS);
  gpu_lua_define_scratch(L, state);
  gpu_lua_define_devices(L, state);
  for (size_t i = 0; i < GPU_COUNT(makers); i++)
    gpu_lua_add_device_method(L, state, makers[i].name, makers[i].make);
  gpu_lua_define_shapes(L, state);
  gpu_lua_define_complex(L, state);
  gpu_lua_define_buffers(L, state);
  gpu_lua_define_textures(L, state);
  gpu_lua_define_shared(L, state);
  gpu_lua_define_operations(L, state);
  gpu_lua_define_mathematics(L, state);
  gpu_lua_define_kernels(L, state);
  gpu_lua_define_functions(L, state);
  gpu_lua_define_jobs(L, state);
  gpu_lua_define_streams(L, state);
  gpu_lua_define_events(L, state);
  gpu_lua_define_recordings(L, state);
}

/* On Lua 5.4 the script's standard functions are the planner's own, so they need no listing. */
static void list_intrinsics(gpu_builtin_note note, void *data) {
  if (LUA_VERSION_NUM != 504) gpu_lua_list_builtins(note, data);
  gpu_lua_list_intrinsics(note, data);
  gpu_mathematics_list(note, data);
}

static void add_natives(lua_State *planner) {
  gpu_script_add_natives(planner, list_intrinsics);
}

gpu_state *gpu_lua_open_module(lua_State *L) {
  gpu_lua_check_version(L);
  bool fresh;
  gpu_state *state = gpu_lua_open_state(L, &fresh);
  if (fresh) {
    state->add_natives = add_natives;
    define_types(L, state);
    gpu_lua_read_settings(L, state);
    gpu_lua_keep_state(L);
  }
  return state;
}

int luaopen_gpu(lua_State *L) {
  gpu_state *state = gpu_lua_open_module(L);
  lua_newtable(L);
  gpu_lua_set_functions(L, state, gpu_device_functions);
  gpu_lua_set_functions(L, state,
                        (const luaL_Reg[]){{"configure", gpu_lua_configure},
                                           {"clock", gpu_lua_clock},
                                           {"fuse", gpu_lua_fuse},
                                           {"cluster", gpu_lua_cluster},
                                           {"save", gpu_lua_save},
                                           {NULL, NULL}});
  gpu_lua_set_functions(L, state, gpu_doctor_functions);
  for (size_t i = 0; i < GPU_COUNT(makers); i++)
    gpu_lua_set_maker(L, state, makers[i].name, makers[i].make);
  gpu_lua_set_intrinsics(L, state);
  gpu_lua_set_operations(L, state);
  gpu_lua_set_mathematics(L, state);
  gpu_lua_set_gl(L, state);
  gpu_lua_set_help(L, state);
  gpu_lua_set_text(L, "_VERSION", "gpu " GPU_VERSION);
  return 1;
}
