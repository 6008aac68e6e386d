#include "backend/nccl/nccl.h"

#include "backend/twin/twin.h"

#include <string.h>

#define CONSTANT(name, value) name = (value),
enum { GPU_NCCL_CONSTANTS(CONSTANT) };

bool gpu_nccl_load(gpu_nccl *self, const gpu_device *device, gpu_error *error) {
#define SYMBOL(result, name, parameters) {#name, offsetof(gpu_nccl, name)},
  static const gpu_symbol symbols[] = {GPU_NCCL_FUNCTIONS(SYMBOL, gpu_nccl_id)};
  char file[GPU_PATH_SIZE];
  bool is_named = gpu_os_variable("GPU_NCCL", file, sizeof file) && file[0];
  if (is_named && strcmp(file, "off") == 0)
    return gpu_fail(error, GPU_NOT_SUPPORTED, "GPU_NCCL is off");
  self->device = device;
  return gpu_symbols_open(is_named ? (const char *const[]){file, NULL}
                                   : device->backend->nccl_files,
                          symbols, GPU_COUNT(symbols), self, error);
}

/* Ends what gpu_twin_enter began. */
static bool leave(const gpu_nccl *self, int saved, int code, const char *doing, gpu_error *error) {
  return gpu_twin_leave(self->device, saved, 0, "", error) &&
         (code == 0 ||
          gpu_fail(error, GPU_DRIVER_ERROR, "%s %s gave status %d: %s", doing,
                   self->device->backend->nccl_name, code, self->ncclGetErrorString(code)));
}

bool gpu_nccl_make_id(const gpu_nccl *self, gpu_nccl_id *id, gpu_error *error) {
  int saved;
  return gpu_twin_enter(self->device, &saved, error) &&
         leave(self, saved, self->ncclGetUniqueId(id), "starting", error);
}

bool gpu_nccl_join(gpu_nccl *self, const gpu_nccl_id *id, int rank, int size, gpu_error *error) {
  int saved;
  return gpu_twin_enter(self->device, &saved, error) &&
         leave(self, saved, self->ncclCommInitRank(&self->communicator, size, *id, rank),
               "starting", error);
}

static int exchange(const gpu_nccl *self, void *stream, const gpu_collective *work) {
  int code = self->ncclGroupStart();
  if (code != 0) return code;
  if (work->out.rank >= 0)
    code = self->ncclSend(gpu_twin_address(work->out.memory), work->out.count, ncclUint8,
                          work->out.rank, self->communicator, stream);
  if (code == 0 && work->into.rank >= 0)
    code = self->ncclRecv(gpu_twin_address(work->into.memory), work->into.count, ncclUint8,
                          work->into.rank, self->communicator, stream);
  int ended = self->ncclGroupEnd();
  return code ? code : ended;
}

static int call(const gpu_nccl *self, void *stream, const gpu_collective *work) {
  static const int types[GPU_TYPE_COUNT] = {[GPU_I32] = ncclInt32,
                                            [GPU_I64] = ncclInt64,
                                            [GPU_F32] = ncclFloat32,
                                            [GPU_F64] = ncclFloat64};
  uintptr_t address = gpu_twin_address(work->into.memory);
  if (work->kind == GPU_COLLECTIVE_EXCHANGE) return exchange(self, stream, work);
  if (work->kind == GPU_COLLECTIVE_BROADCAST)
    return self->ncclBroadcast(address, address, work->into.count, ncclUint8, work->into.rank,
                               self->communicator, stream);
  int extreme = strcmp(work->how, "min") == 0 ? ncclMin : ncclMax;
  return self->ncclAllReduce(address, address, work->into.count, types[work->type],
                             strcmp(work->how, "sum") == 0 ? ncclSum : extreme, self->communicator,
                             stream);
}

bool gpu_nccl_queue(const gpu_nccl *self, void *stream, const gpu_collective *work,
                    gpu_error *error) {
  int saved;
  return gpu_twin_enter(self->device, &saved, error) &&
         leave(self, saved, call(self, stream, work), "sending with", error);
}
