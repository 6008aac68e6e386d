/* luagpu_pushdlpack and luagpu_todlpack. */
#include "format/dlpack.h"

#include "core/device/choice.h"
#include "lua/buffer/tape.h"
#include "lua/embed/host.h"

#include <stdlib.h>

#define ENUMERATE(name, value, theirs) name = (value),
enum { GPU_DLPACK_CONSTANTS(ENUMERATE) };

/* In the order of gpu_backends. */
static const int device_types[GPU_BACKEND_COUNT] = {DLPACK_CUDA, DLPACK_ROCM, DLPACK_OPENCL};

static uint8_t code_of(gpu_type type) {
  if (type == GPU_BOOL) return DLPACK_BOOL;
  if (type == GPU_BF16) return DLPACK_BFLOAT;
  if (gpu_type_is_complex(type)) return DLPACK_COMPLEX;
  char letter = gpu_type_names[type][0];
  return letter == 'f' ? DLPACK_FLOAT : letter == 'i' ? DLPACK_INT : DLPACK_UINT;
}

/* Booleans become u8, as in a .npy file. */
static gpu_type find_type(lua_State *L, const gpu_tensor *tensor) {
  int code = tensor->code == DLPACK_BOOL ? DLPACK_UINT : tensor->code;
  for (int type = 0; tensor->lanes == 1 && type < GPU_TYPE_COUNT; type++)
    if (code == code_of((gpu_type)type) && tensor->bits == 8 * gpu_type_sizes[type])
      return (gpu_type)type;
  gpu_lua_fail(L, GPU_NOT_SUPPORTED, "no element type is DLPack's of code %d, %d bits and %d lanes",
               tensor->code, tensor->bits, tensor->lanes);
}

static void read_shape(lua_State *L, const gpu_tensor *tensor, luagpu_Memory *memory) {
  if (tensor->rank < 0 || tensor->rank > GPU_MAX_RANK)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "a buffer has at most %d dimensions, and the tensor %d",
                 GPU_MAX_RANK, (int)tensor->rank);
  memory->rank = tensor->rank;
  memory->shape[0] = 1;
  for (int d = 0; d < tensor->rank; d++) {
    if ((uint64_t)tensor->shape[d] > PTRDIFF_MAX)
      luaL_error(L, "a dimension of the tensor is negative, or overflows");
    memory->shape[d] = (size_t)tensor->shape[d];
  }
}

/* False where the strides say nothing. One that no step is taken along may be anything. */
static bool read_strides(lua_State *L, const gpu_tensor *tensor, gpu_type type,
                         ptrdiff_t *strides) {
  if (!tensor->strides || tensor->rank == 0) return false;
  for (int d = 0; d < tensor->rank; d++)
    if (tensor->shape[d] == 0) return false;
  uint64_t room = PTRDIFF_MAX / gpu_type_sizes[type] - 1;
  for (int d = 0; d < tensor->rank; d++) {
    uint64_t steps = (uint64_t)tensor->shape[d] - 1;
    int64_t stride = steps ? tensor->strides[d] : 0;
    uint64_t step = stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
    if (steps && step > room / steps) luaL_error(L, "the size in bytes overflows");
    room -= step * steps;
    strides[d] = (ptrdiff_t)stride;
  }
  return true;
}

static bool suits(const gpu_context *context, const gpu_backend *backend,
                  const gpu_tensor *tensor) {
  gpu_error ignored;
  if (!context || context->backend != backend) return false;
  if (backend->has.addresses) return context->device->ordinal == tensor->device_id;
  return context->stream &&
         (!tensor->data || backend->holds(context->device, tensor->data, 0, &ignored));
}

/* The default device if it is the tensor's, since that may be the host's own. */
static gpu_context *find_context(lua_State *L, gpu_state *state, const gpu_tensor *tensor) {
  int type = tensor->device_type == DLPACK_CUDA_MANAGED ? DLPACK_CUDA : tensor->device_type,
      index = 0;
  while (index < GPU_BACKEND_COUNT && device_types[index] != type) index++;
  if (index == GPU_BACKEND_COUNT)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED,
                 "the tensor's device type is %d, and not CUDA, ROCm or OpenCL", type);
  const gpu_backend *backend = gpu_backends[index];
  gpu_context *context = state->default_context;
  if (suits(context, backend, tensor)) return context;
  if (!backend->has.addresses) {
    for (context = state->session.contexts; context; context = context->next)
      if (suits(context, backend, tensor)) return context;
    gpu_lua_fail(L, GPU_NO_DEVICE,
                 "no device has the tensor's context; give its queue to luagpu_pushdevice first");
  }
  char id[sizeof context->device->id] = "";
  gpu_append(id, sizeof id, "%s:%d", backend->name, (int)tensor->device_id);
  gpu_error error;
  context = gpu_choice_select(&state->session, id, &error);
  if (!context) gpu_lua_raise(L, &error);
  return context;
}

static void delete_foreign(void *user) {
  gpu_tensor *tensor = user;
  if (tensor->deleter) tensor->deleter(tensor);
}

void luagpu_pushdlpack(lua_State *L, struct DLManagedTensorVersioned *given) {
  gpu_state *state = gpu_host_state(L);
  gpu_tensor *tensor = (gpu_tensor *)given;
  if (!tensor) {
    luaL_error(L, "a tensor expected, got NULL");
    return;
  }
  if (tensor->major != DLPACK_MAJOR)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "DLPack %d expected, got %u", DLPACK_MAJOR,
                 (unsigned)tensor->major);
  luagpu_Memory memory = {.handle = tensor->data,
                          .offset = (size_t)tensor->byte_offset,
                          .read_only = (tensor->flags & DLPACK_READ_ONLY) != 0,
                          .release = delete_foreign,
                          .user = tensor};
  gpu_type type = find_type(L, tensor);
  read_shape(L, tensor, &memory);
  ptrdiff_t strides[GPU_MAX_RANK];
  bool has_strides = read_strides(L, tensor, type, strides);
  gpu_host_push_buffer(L, state, find_context(L, state, tensor), &memory, type,
                       has_strides ? strides : NULL);
}

typedef struct {
  gpu_tensor tensor;
  int64_t shape[GPU_MAX_RANK], strides[GPU_MAX_RANK];
} loan;

static void delete_loan(gpu_tensor *tensor) {
  gpu_share_return(tensor->manager);
  free(tensor);
}

struct DLManagedTensorVersioned *luagpu_todlpack(lua_State *L, int index) {
  index = lua_absindex(L, index);
  const gpu_buffer *buffer = gpu_lua_check_buffer(L, gpu_host_state(L), index);
  gpu_lua_settle_buffer(L, buffer, true);
  const gpu_layout *layout = &buffer->layout;
  gpu_block *block = buffer->block;
  gpu_lua_check_constant(L, gpu_host_state(L), block, "the host");
  gpu_lua_ready(L, block->context);
  const gpu_context *context = block->context;
  if (block->pinned || block->module)
    gpu_lua_fail(L, GPU_NOT_SUPPORTED, "%s cannot be lent; copy it with gpu.buffer",
                 block->pinned ? "a pinned buffer" : "a program's variable");
  /* A tensor names no stream. Unless ours is the host's, its first use is safe only after a wait.
   */
  gpu_error error;
  bool ordered = context->streams->borrowed || block->share.acquired;
  bool ok = gpu_share_show(block, &error) &&
            (ordered || gpu_block_wait(block, !block->share.read_only, &error));
  loan *made = ok ? gpu_allocate(sizeof *made, &error) : NULL;
  if (!made) gpu_lua_raise(L, &error);

  ptrdiff_t strides[GPU_MAX_RANK];
  gpu_buffer_strides(buffer, strides);
  for (int d = 0; d < layout->rank; d++) {
    made->shape[d] = (int64_t)layout->shape[d];
    made->strides[d] = strides[d];
  }
  int backend = 0;
  while (gpu_backends[backend] != context->backend) backend++;
  /* Some frameworks ignore the offset, so an address includes it. */
  size_t offset = context->backend->has.addresses ? 0 : buffer->offset;
  made->tensor =
      (gpu_tensor){.major = DLPACK_MAJOR,
                   .manager = block,
                   .deleter = delete_loan,
                   .flags = block->share.read_only || buffer->repeats ? DLPACK_READ_ONLY : 0,
                   .data = (void *)((uintptr_t)block->handle + buffer->offset - offset),
                   .device_type = device_types[backend],
                   .device_id = context->device->ordinal,
                   .rank = layout->rank,
                   .code = code_of(layout->type),
                   .bits = (uint8_t)(8 * gpu_type_sizes[layout->type]),
                   .lanes = 1,
                   .shape = made->shape,
                   .strides = made->strides,
                   .byte_offset = offset};
  gpu_share_lend(block);
  return (struct DLManagedTensorVersioned *)made;
}
