#include "lua/cluster/link.h"

#include "core/queue/collective.h"
#include "core/wait.h"
#include "lua/buffer/buffer.h"
#include "lua/buffer/tape.h"

/* The membership guards these. */
static gpu_nccl nccl;
static bool has_tried, is_connected;
static gpu_error why_not;

gpu_membership *gpu_lua_acquire_membership(lua_State *L) {
  gpu_error error;
  gpu_membership *membership = gpu_membership_acquire(&error);
  if (!membership) gpu_lua_raise(L, &error);
  return membership;
}

/* Whether all ranks have the same number, and that is not 0. */
static bool all_have(const gpu_world *world, int32_t number) {
  int32_t range[2] = {number, -number};
  gpu_world_reduce(world, range, 2, GPU_I32, "max");
  return number != 0 && range[0] == -range[1];
}

static bool connect_all(const gpu_world *world, const gpu_device *device, gpu_error *reason) {
  const char *name = device->backend->nccl_name;
  if (!all_have(world, name ? name[0] : 0))
    return gpu_fail(reason, GPU_NOT_SUPPORTED, "they are not all on CUDA, or all on HIP");
  gpu_error_set(reason, GPU_NOT_SUPPORTED, "another rank cannot use %s", name);
  gpu_nccl_id id = {{0}};
  if (!all_have(world, gpu_nccl_load(&nccl, device, reason) &&
                           (world->rank > 0 || gpu_nccl_make_id(&nccl, &id, reason))))
    return false;
  gpu_world_broadcast(world, &id, sizeof id, 0);
  return all_have(world, gpu_nccl_join(&nccl, &id, world->rank, world->size, reason));
}

const gpu_device *gpu_link_connect(const gpu_membership *membership, const gpu_device *device,
                                   gpu_error *reason) {
  if (!has_tried) is_connected = connect_all(&membership->world, device, &why_not);
  has_tried = true;
  *reason = why_not;
  return is_connected ? nccl.device : NULL;
}

static int agree(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  gpu_error error;
  gpu_membership *membership = gpu_lua_acquire_membership(L);
  bool ok = membership->world.size == 1 || gpu_agree(&membership->agreement, text, size, &error);
  gpu_membership_release();
  if (!ok) gpu_lua_raise(L, &error);
  return 0;
}

static int rank_at(lua_State *L, int index) {
  return lua_isinteger(L, index) ? (int)lua_tointeger(L, index) - 1 : GPU_NOBODY;
}

static gpu_half read_half(lua_State *L, int index) {
  gpu_half half = {rank_at(L, index + 1), ""};
  if (half.rank != GPU_NOBODY)
    gpu_append(half.what, sizeof half.what, "%s", lua_tostring(L, index));
  return half;
}

static int agree_exchange(lua_State *L) {
  gpu_half out = read_half(L, 1), into = read_half(L, 3);
  gpu_error error;
  gpu_membership *membership = gpu_lua_acquire_membership(L);
  gpu_exchange_outcome outcome = gpu_agree_exchange(&membership->agreement, &out, &into, &error);
  gpu_membership_release();
  lua_pushboolean(L, out.rank != GPU_NOBODY);
  lua_pushboolean(L, into.rank != GPU_NOBODY);
  if (outcome == GPU_EXCHANGE_AGREED) return 2;
  lua_pushstring(L, error.text);
  lua_pushboolean(L, outcome == GPU_EXCHANGE_STUCK);
  return 4;
}

typedef struct {
  lua_Integer integer;
  lua_Number real;
  int64_t is_integer;
} number;

static int gather_numbers(lua_State *L) {
  size_t count = (size_t)lua_rawlen(L, 1), size = (size_t)lua_tointeger(L, 3);
  number *all = lua_newuserdatauv(L, size * count * sizeof *all, 0);
  number *own = all + (size_t)rank_at(L, 2) * count;
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    own[i] = (number){lua_tointeger(L, -1), lua_tonumber(L, -1), lua_isinteger(L, -1)};
  }
  gpu_world_gather(&gpu_lua_acquire_membership(L)->world, all, count * sizeof *all);
  gpu_membership_release();
  lua_newtable(L);
  for (size_t i = 0; i < size * count; i++) {
    if (all[i].is_integer)
      lua_pushinteger(L, all[i].integer);
    else
      lua_pushnumber(L, all[i].real);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* The buffer at `index`, or no block for `false`. Pinned memory is waited for. */
static gpu_range range_at(lua_State *L, int index, bool writes) {
  if (!lua_toboolean(L, index)) return (gpu_range){0};
  gpu_range range = gpu_lua_range(L, gpu_lua_state(L), index);
  gpu_error error;
  if (range.block->pinned && !gpu_block_wait(range.block, writes, &error)) gpu_lua_raise(L, &error);
  return range;
}

static char *address_of(gpu_range range) {
  return range.block ? range.block->pinned + range.offset : NULL;
}

static void carry_through_cpu(const gpu_world *world, const gpu_collective *work, gpu_range out,
                              gpu_range into) {
  if (work->kind == GPU_COLLECTIVE_REDUCE)
    gpu_world_reduce(world, address_of(into), work->into.count, work->type, work->how);
  else if (work->kind == GPU_COLLECTIVE_BROADCAST)
    gpu_world_broadcast(world, address_of(into), into.bytes, work->into.rank);
  else
    gpu_world_exchange(world, address_of(out), out.bytes, work->out.rank, address_of(into),
                       into.bytes, work->into.rank);
}

/* The buffer that is written is at 1, and any that is sent is at 3. */
static int carry(lua_State *L, gpu_collective work) {
  lua_settop(L, 4);
  range_at(L, 1, true); /* settling either may run a finalizer that frees the other */
  gpu_range out = range_at(L, 3, false), into = range_at(L, 1, true);
  if (out.block) gpu_lua_check_buffer(L, gpu_lua_state(L), 3);
  if (out.block) work.out.memory = gpu_range_memory(out);
  if (into.block) work.into.memory = gpu_range_memory(into);
  work.out.count = out.bytes;
  work.into.count = into.bytes / gpu_type_sizes[work.type];
  const gpu_block *any = into.block ? into.block : out.block;
  gpu_error error;
  const gpu_membership *membership = gpu_lua_acquire_membership(L);
  bool ok = true;
  if (any && any->pinned)
    carry_through_cpu(&membership->world, &work, out, into);
  else if (any)
    ok = gpu_collective_queue(&nccl, &work, out.block, into.block, &error);
  gpu_membership_release();
  if (!ok) gpu_lua_raise(L, &error);
  return 0;
}

static int reduce(lua_State *L) {
  gpu_type type = gpu_lua_check_buffer(L, gpu_lua_state(L), 1)->layout.type;
  return carry(L, (gpu_collective){GPU_COLLECTIVE_REDUCE, type, .how = lua_tostring(L, 2)});
}

static int broadcast(lua_State *L) {
  return carry(L, (gpu_collective){GPU_COLLECTIVE_BROADCAST, GPU_U8, .into.rank = rank_at(L, 2)});
}

static int exchange(lua_State *L) {
  return carry(L, (gpu_collective){GPU_COLLECTIVE_EXCHANGE, GPU_U8, .into.rank = rank_at(L, 2),
                                   .out.rank = rank_at(L, 4)});
}

static int check_constant(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  gpu_lua_check_constant(L, state, gpu_lua_check_buffer(L, state, 1)->block, "a cluster's call");
  return 0;
}

const luaL_Reg gpu_link_functions[] = {{"agree", agree},
                                       {"agree_exchange", agree_exchange},
                                       {"gather_numbers", gather_numbers},
                                       {"reduce", reduce},
                                       {"broadcast", broadcast},
                                       {"exchange", exchange},
                                       {"check_constant", check_constant},
                                       {NULL, NULL}};
