#include "lua/cluster/cluster.h"

#include "core/device/choice.h"
#include "lua/cluster/link.h"
#include "lua/device.h"
#include "lua/planner/family.h"

#include <string.h>

#define CALLS "gpu.array.cluster.calls"

enum { NAME = 2, CLUSTER, FACTS }; /* a method's upvalues, after the state */

static void check_allowed(lua_State *L, const gpu_state *state) {
  gpu_lua_forbid(L, state->limited, "clusters");
  if (gpu_session_in_finalizer(&state->session))
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a finalizer cannot take part in a cluster's calls");
}

/* The family gets its own copy of the fields, which no script can change. */
static int call_method(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  const char *name = lua_tostring(L, lua_upvalueindex(NAME));
  if (!lua_rawequal(L, 1, lua_upvalueindex(CLUSTER)))
    gpu_lua_bad_argument(L, 1, "cluster expected, got %s; write c:%s(...)", gpu_lua_type_name(L, 1),
                         name);
  check_allowed(L, state);
  if (gpu_session_recording(&state->session) && strcmp(name, "share") != 0)
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "a replay cannot repeat c:%s; call it between replays", name);
  lua_copy(L, lua_upvalueindex(FACTS), 1);
  gpu_family_call(L, state, CALLS, name, lua_gettop(L), LUA_MULTRET);
  return lua_gettop(L);
}

static int print(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  return 1;
}

/* Ranks on one machine take its GPUs in turn, and those that are built into its processor last. */
static gpu_context *choose_device(lua_State *L, gpu_state *state, int neighbours) {
  gpu_choice choice;
  gpu_error error;
  const gpu_context *current = state->default_context;
  if (state->selector[0] || (current && current->device->adopted))
    return gpu_lua_context(L, state, NULL);
  if (!gpu_choice_list(&state->session, false, &choice, &error)) gpu_lua_raise(L, &error);
  int count = 0;
  while (count < choice.count && choice.contexts[count]->device->type == GPU_TYPE_GPU &&
         choice.contexts[count]->device->integrated == choice.contexts[0]->device->integrated)
    count++;
  if (count > 0) state->default_context = choice.contexts[neighbours % count];
  return gpu_lua_context(L, state, NULL);
}

static const char *choose_transport(lua_State *L, const gpu_state *state, const gpu_device *own) {
  gpu_error reason;
  const gpu_device *joined = gpu_link_connect(gpu_lua_acquire_membership(L), own, &reason);
  gpu_membership_release();
  if (joined && joined != own)
    gpu_lua_fail(L, GPU_NOT_ALLOWED, "this process has joined the cluster with another device");
  if (joined) return own->backend->nccl_name[0] == 'N' ? "nccl" : "rccl";
  gpu_lua_log(L, state, reason.kind == GPU_DRIVER_ERROR ? GPU_LOG_WARNING : GPU_LOG_INFO,
              lua_pushfstring(L, "the ranks' buffers go through MPI: %s", reason.text));
  lua_pop(L, 1);
  return "mpi";
}

/* The cluster is below its facts, on top. */
static void add_methods(lua_State *L, gpu_state *state, const char *text) {
  static const char *const names[] = {"share",  "reduce",   "broadcast",
                                      "gather", "exchange", "barrier"};
  int facts = lua_gettop(L), cluster = facts - 1;
  lua_newtable(L);
  lua_newtable(L);
  for (size_t i = 0; i < GPU_COUNT(names); i++) {
    lua_pushlightuserdata(L, state);
    lua_pushstring(L, names[i]);
    lua_pushvalue(L, cluster);
    lua_pushvalue(L, facts);
    lua_pushcclosure(L, call_method, FACTS);
    lua_setfield(L, -2, names[i]);
  }
  lua_setfield(L, -2, "__index");
  lua_pushstring(L, text);
  lua_pushcclosure(L, print, 1);
  lua_setfield(L, -2, "__tostring");
  gpu_lua_set_text(L, "__name", "gpu.cluster");
  lua_setmetatable(L, cluster);
}

int gpu_lua_cluster(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  check_allowed(L, state);
  luaL_argcheck(L, lua_gettop(L) == 0, 1, "nothing expected; the launcher decides the ranks");
  if (gpu_lua_push_slot(L, state, GPU_SLOT_CLUSTER) == LUA_TTABLE) return 1;
  const gpu_membership *membership = gpu_lua_acquire_membership(L);
  int rank = membership->world.rank + 1, size = membership->world.size;
  int neighbours = membership->neighbours;
  gpu_membership_release();
  gpu_context *context =
      size > 1 ? choose_device(L, state, neighbours) : gpu_lua_context(L, state, NULL);
  const char *transport = size > 1 ? choose_transport(L, state, context->device) : "none";

  gpu_lua_push_slot(L, state, GPU_SLOT_FAMILIES);
  lua_newtable(L);
  gpu_lua_set_functions(L, state, gpu_link_functions);
  lua_setfield(L, -2, "gpu.array.cluster.link");
  const char *text = lua_pushfstring(L, "rank %d of %d on %s (transport: %s)", rank, size,
                                     context->device->id, transport);
  for (int copy = 0; copy < 2; copy++) {
    lua_newtable(L);
    gpu_lua_set_integer(L, "rank", (uint64_t)rank);
    gpu_lua_set_integer(L, "size", (uint64_t)size);
    gpu_lua_set_text(L, "transport", transport);
    gpu_lua_push_device(L, state, context);
    lua_setfield(L, -2, "device");
  }
  add_methods(L, state, text);
  lua_copy(L, -2, -1);
  gpu_lua_set_slot(L, state, GPU_SLOT_CLUSTER);
  return 1;
}
