#include "lua/dispatch/tasks.h"

#include "backend/lapack.h"
#include "core/queue/task.h"
#include "lua/buffer/transfer.h"

/* OpenBLAS takes this much for each thread, and waits for ever if it cannot. */
#define LAPACK_ROOM ((size_t)192 << 20)

static const char *const kinds[] = {"fft",      "ifft",     "rfft",         "irfft",     "lu",
                                    "lu_solve", "cholesky", "qr",           "qr_expand", "eigh",
                                    "svd",      "jacobi",   "small_jacobi", NULL};
static const char *const operand_names[] = {"a", "b", "c", "values", "info", "addresses"};

static gpu_task read_task(lua_State *L, int index) {
  int top = lua_gettop(L);
  lua_getfield(L, index, "kind");
  lua_getfield(L, index, "type");
  lua_getfield(L, index, "count");
  lua_getfield(L, index, "interleaved");
  gpu_task task = {.kind = (gpu_task_kind)luaL_checkoption(L, top + 1, NULL, kinds),
                   .type = gpu_lua_check_type(L, top + 2),
                   .count = (size_t)lua_tointeger(L, top + 3),
                   .interleaved = lua_toboolean(L, top + 4)};
  for (int i = 0; i < 3; i++) {
    lua_rawgeti(L, index, i + 1);
    task.sizes[i] = (size_t)lua_tointeger(L, -1);
  }
  lua_settop(L, top);
  return task;
}

static const gpu_task_library *library_for(const gpu_context *context, const gpu_task *task) {
  return task->kind <= GPU_TASK_IRFFT ? context->backend->transforms : context->backend->solvers;
}

static int measure_task(lua_State *L) {
  gpu_context *context = lua_touserdata(L, 1);
  gpu_task task = read_task(L, 2);
  gpu_lua_ready(L, context);
  gpu_error error;
  if (library_for(context, &task)
          ->measure(context->device, context->stream->handle, &task, &error)) {
    lua_pushinteger(L, (lua_Integer)task.work_bytes);
    return 1;
  }
  lua_pushnil(L);
  lua_pushstring(L, error.text);
  lua_pushstring(L, error.kind == GPU_NOT_SUPPORTED ? "info" : "warning");
  return 3;
}

/* Pushes the operands but for the work space, and gives the index of the first. */
static int push_operands(lua_State *L, int index) {
  int first = lua_gettop(L) + 1;
  luaL_checkstack(L, LUA_MINSTACK + 2 * GPU_OPERAND_COUNT, NULL);
  for (size_t i = 0; i < GPU_COUNT(operand_names); i++) lua_getfield(L, index, operand_names[i]);
  return first;
}

static int queue_task(lua_State *L) {
  const gpu_state *state = gpu_lua_state(L);
  gpu_task task = read_task(L, 1);
  int first = push_operands(L, 2);
  lua_pushvalue(L, 3);
  for (int i = 0; i < GPU_OPERAND_COUNT; i++)
    if (!lua_isnil(L, first + i))
      gpu_lua_settle_buffer(L, gpu_lua_check_buffer(L, state, first + i), true);
  gpu_context *context = gpu_lua_check_buffer(L, state, first)->block->context;
  gpu_lua_ready(L, context);
  gpu_block *blocks[GPU_OPERAND_COUNT] = {0};
  for (int i = 0; i < GPU_OPERAND_COUNT; i++) {
    if (lua_isnil(L, first + i)) continue;
    const gpu_buffer *buffer = gpu_lua_check_buffer(L, state, first + i);
    blocks[i] = buffer->block;
    task.operands[i] = gpu_range_memory(gpu_buffer_span(buffer));
    if (i == GPU_OPERAND_WORK) task.work_bytes = buffer->bytes;
  }
  gpu_error error;
  bool queued = false;
  if (!gpu_task_offer(library_for(context, &task), &task, blocks, kinds[task.kind], &queued,
                      &error))
    gpu_lua_raise(L, &error);
  if (queued) return 0;
  lua_pushstring(L, error.text);
  return 1;
}

static bool is_read(gpu_task_kind kind, int operand) {
  return operand == GPU_OPERAND_A || kind == GPU_TASK_LU_SOLVE || kind == GPU_TASK_QR_EXPAND;
}

static bool is_written(gpu_task_kind kind, int operand) {
  if (kind == GPU_TASK_LU_SOLVE) return operand == GPU_OPERAND_B;
  return kind != GPU_TASK_SVD || operand != GPU_OPERAND_A;
}

static int solve_on_cpu(lua_State *L) {
  gpu_state *state = gpu_lua_state(L);
  gpu_task task = read_task(L, 1);
  int first = push_operands(L, 2);
  gpu_error error;
  for (int i = 0; i < GPU_OPERAND_INFO; i++) {
    if (lua_isnil(L, first + i)) continue;
    size_t bytes = gpu_lua_check_buffer(L, state, first + i)->bytes;
    task.operands[i].handle = is_read(task.kind, i) ? gpu_lua_download(L, state, first + i)
                                                    : *gpu_lua_scratch(L, state, bytes);
  }
  gpu_lua_make_room(L, state, LAPACK_ROOM);
  if (!gpu_os_has_room(LAPACK_ROOM))
    gpu_lua_fail(L, GPU_OUT_OF_MEMORY, "LAPACK needs %zu MiB of free address space",
                 LAPACK_ROOM >> 20);
  size_t failed = 0;
  for (int attempt = 0; !gpu_lapack_solve(&task, &failed, &error); attempt++) {
    if (error.kind != GPU_OUT_OF_MEMORY || attempt > 0) gpu_lua_raise(L, &error);
    gpu_lua_reclaim(L, state);
  }
  for (int i = 0; i < GPU_OPERAND_INFO; i++)
    if (task.operands[i].handle && is_written(task.kind, i))
      gpu_lua_upload(L, state, first + i, task.operands[i].handle);
  lua_pushinteger(L, (lua_Integer)failed);
  return failed > 0;
}

static int is_recording(lua_State *L) {
  lua_pushboolean(L, gpu_session_recording(&gpu_lua_state(L)->session) != NULL);
  return 1;
}

const luaL_Reg gpu_task_primitives[] = {{"measure_task", measure_task},
                                        {"queue_task", queue_task},
                                        {"solve_on_cpu", solve_on_cpu},
                                        {"is_recording", is_recording},
                                        {NULL, NULL}};
